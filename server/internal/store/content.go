package store

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"google.golang.org/protobuf/proto"

	"suil.dev/suil/server/internal/store/internal/piece"
)

// ContentReader reads the bytes of a [Content] by its sum.
type ContentReader interface {
	Content(sum string) ([]byte, error)
	// PrepareContent does the hashing and compressing that a later PutContent would, so
	// that other writers need not wait for it.
	PrepareContent(Content)
}

// ContentTx also counts the uses of each content.
type ContentTx interface {
	ContentReader
	// PutContent counts one more use, and stores the content with the first.
	PutContent(Content) error
	// RetainContent counts one more use of content that is stored.
	RetainContent(sum string) error
	// ReleaseContent gives up one use, and removes the content with the last.
	ReleaseContent(sum string) error
}

// Content is a message in the form that is stored. Its sum names it, so equal
// messages are stored once.
//
// Messages expire and a revision's files do not, so the two are kept apart: a
// push may rely on a file that it has found stored, in a later transaction.
type Content struct {
	Sum string
	// Pieces is for the database. It does its work at the first call.
	Pieces func() []piece.Piece
}

// Encode returns a message as content.
func Encode(m proto.Message) (Content, error) {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	sum := sha256.Sum256(data)
	return Content{Sum: hex.EncodeToString(sum[:]), Pieces: sync.OnceValue(func() []piece.Piece { return piece.Split(data) })}, err
}

// Put stores the content, unless it is there already. It stays until each Put has
// had its ReleaseContent.
func (c Content) Put(tx ContentTx) error { return tx.PutContent(c) }

// PutMessage stores a message as content, and returns its sum.
func PutMessage(tx ContentTx, m proto.Message) (sum string, err error) {
	content, err := Encode(m)
	if err != nil {
		return "", err
	}
	return content.Sum, content.Put(tx)
}

// Decode reads the content with that sum into m.
func Decode(r ContentReader, sum string, m proto.Message) error {
	data, err := r.Content(sum)
	if err != nil {
		return err
	}
	return proto.Unmarshal(data, m)
}
