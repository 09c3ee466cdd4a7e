package adhoc

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// oneFile is a node that has one file.
type oneFile struct {
	grpc.ClientConnInterface
	content []byte
	inode   uint64
	ctime   int64
}

func (f *oneFile) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return &exchange{file: f, answers: make(chan *executorv1.CollectResponse, 2*checkedAtOnce)}, nil
}

type exchange struct {
	grpc.ClientStream
	file    *oneFile
	answers chan *executorv1.CollectResponse
}

func (e *exchange) SendMsg(m any) error {
	probe, size := m.(*executorv1.CollectRequest).GetProbe().GetPath(), int64(len(e.file.content))
	state := &executorv1.PathState{Type: executorv1.PathType_PATH_TYPE_FILE, Size: size, Inode: e.file.inode, Ctime: e.file.ctime}
	if part := e.file.content[min(probe.GetOffset(), size):min(probe.GetOffset()+probe.GetContentLimit(), size)]; probe.GetHash() {
		state.Sha256 = fmt.Sprintf("%x", sha256.Sum256(part))
	} else if len(part) > 0 {
		e.answers <- &executorv1.CollectResponse{Part: &executorv1.CollectResponse_Chunk{Chunk: part}}
	}
	e.answers <- &executorv1.CollectResponse{Part: &executorv1.CollectResponse_Observation{
		Observation: &executorv1.Observation{Kind: &executorv1.Observation_Path{Path: state}},
	}}
	return nil
}

func (e *exchange) CloseSend() error {
	close(e.answers)
	return nil
}

func (e *exchange) RecvMsg(m any) error {
	answer, ok := <-e.answers
	if !ok {
		return io.EOF
	}
	proto.Merge(m.(proto.Message), answer)
	return nil
}

// copyOf copies a file of that size, and calls meanwhile after each part.
func copyOf(t *testing.T, size int, meanwhile func(*oneFile)) error {
	t.Helper()
	want := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	node := &oneFile{content: bytes.Clone(want)}
	var got []byte
	err := Fetch{Call: &suilv1.FetchCall{Path: "/f"}}.Copy(t.Context(), node, func(part []byte) error {
		got = append(got, part...)
		meanwhile(node)
		node.ctime++
		return nil
	})
	if err == nil && !bytes.Equal(got, want) {
		return errors.New("the copy differs")
	}
	return err
}

func TestAFileIsCopiedAsFarAsItWentAtTheStart(t *testing.T) {
	for _, size := range []int{0, 1, partSize - 1, partSize, partSize + 1, 2 * partSize} {
		if err := copyOf(t, size, func(f *oneFile) { f.content = append(f.content, "a new line\n"...) }); err != nil {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestAFileThatIsRotatedMeanwhileIsNotCopied(t *testing.T) {
	for name, rotate := range map[string]func(*oneFile){
		"replaced":  func(f *oneFile) { f.inode++ },
		"truncated": func(f *oneFile) { f.content = nil },
	} {
		if err := copyOf(t, partSize+1, rotate); err == nil || !strings.Contains(err.Error(), "replaced or cut short") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFileThatIsOverwrittenMeanwhileIsNotCopied(t *testing.T) {
	for name, overwrite := range map[string]func(*oneFile){
		"in place":        func(f *oneFile) { f.content[0]++ },
		"and made longer": func(f *oneFile) { f.content = append([]byte("a new start"), f.content...) },
	} {
		for _, size := range []int{10, 2*partSize + 1} {
			if err := copyOf(t, size, overwrite); err == nil || !strings.Contains(err.Error(), "overwritten") {
				t.Errorf("%s, %d bytes: got %v", name, size, err)
			}
		}
	}
}
