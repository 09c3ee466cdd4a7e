package kv

const chunks table = "file" // sum, index

func chunkKey(sum string, index int) key {
	return text(sum).number(int64(index))
}

func (t *Tx) Chunk(sum string, index int) ([]byte, error) {
	return t.getBytes(chunks, chunkKey(sum, index))
}

func (t *Tx) HasChunk(sum string, index int) (bool, error) {
	return t.has(chunks, chunkKey(sum, index)), nil
}

func (t *Tx) PutChunk(sum string, index int, data []byte) error {
	return t.putBytes(chunks, chunkKey(sum, index), data)
}
