package store

import storev1 "suil.dev/suil/gen/suil/store/v1"

// OriginalReader reads the records of the files that were kept before Suil changed them.
type OriginalReader interface {
	// Originals returns all of a node's, in no useful order.
	Originals(node string) ([]*storev1.Original, error)
	// OriginalsOf returns those of one path, by number.
	OriginalsOf(node, path string) ([]*storev1.Original, error)
}

// OriginalTx also writes them.
type OriginalTx interface {
	OriginalReader
	PutOriginal(node string, o *storev1.Original) error
	DeleteOriginal(node string, o *storev1.Original) error
}
