package transport

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/transport/payload"
)

// The node asks for the upload piece by piece. OpenSSH's sshd copies its whole buffer for each packet
// that gunzip is not ready for, so one large piece costs the node more CPU than the login and gunzip
// together. On a slow link the extra round trips would cost even more, so there it goes in one piece.
const (
	pieceSize = 768 << 10
	longLink  = 15 * time.Millisecond
)

// install uploads the program to each folder that the node offers, until one holds it.
// It reports whether the node is now starting it through sudo.
func (b *bootstrap) install(program *payload.Payload, gzip bool) (sudo bool, err error) {
	var unusable []string
	for range 2*len(b.dirs()) + 1 {
		word, detail, err := b.uploadReply()
		if err != nil {
			return false, err
		}
		switch word {
		case "ready":
			if err := b.upload(program, gzip); err != nil {
				return false, err
			}
		case "unusable":
			unusable = append(unusable, detail)
		case "missing":
			return false, missingTool(detail)
		case "starting":
			return detail != "no", nil
		}
		if word == "nowhere" {
			break
		}
	}
	return false, fault.Errorf("no folder on the node can hold and run the executor: %s", strings.Join(unusable, "; ")).
		Hint("name a suitable folder in deployment.executor_dirs")
}

func (b *bootstrap) upload(program *payload.Payload, gzip bool) (err error) {
	b.deadline.Stop() // The time that the server spends on compression does not count against the node.
	var content []byte
	var sum string
	if gzip {
		content = program.Gzipped()
	} else {
		if content, err = program.Plain(); err != nil {
			return fmt.Errorf("unpacking the executor: %w", err)
		}
		sum = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	piece := pieceSize
	if b.process.roundTrip > longLink {
		piece = len(content)
	}
	b.send(fmt.Appendf(nil, "%d %d %s\n", len(content), piece, sum))
	for ; len(content) > piece; content = content[piece:] {
		b.sendSteadily(content[:piece])
		if _, _, err := b.uploadReply(); err != nil {
			return err
		}
	}
	b.sendSteadily(content)
	return nil
}

// sendSteadily lets a slow link take as long as it needs, while it keeps moving.
func (b *bootstrap) sendSteadily(content []byte) {
	for chunk := range slices.Chunk(content, 64<<10) {
		b.setDeadline(b.target.timeout(), "the upload of the executor to make progress")
		b.send(chunk)
	}
}

func (b *bootstrap) uploadReply() (word, detail string, err error) {
	b.setDeadline(b.target.timeout(), "the node to store the executor")
	if word, detail, err = b.receive(); err != nil {
		return "", "", b.ended("the upload of the executor broke off")
	}
	return word, detail, nil
}
