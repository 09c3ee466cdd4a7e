package transport

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/transport/payload"
)

// The node asks for the upload piece by piece. OpenSSH's sshd copies its whole buffer for each packet
// that gunzip is not ready for, so one large piece costs the node more CPU than the login and gunzip
// together. On a slow link the extra round trips would cost even more, so there it goes in one piece.
const pieceSize = 768 << 10

// chunkSize is how much an upload sends in one turn on the uplink.
const chunkSize = 32 << 10

// A packing is a program as it travels.
type packing struct {
	content []byte
	// unpacker is the node's tool for it. sum is set unless that tool verifies a checksum itself.
	unpacker, sum string
}

// pack returns the smallest form of a program that one of a node's tools can unpack.
func pack(program *payload.Payload, unpackers []string) (packing, error) {
	switch {
	case slices.Contains(unpackers, "zstd") && len(program.Zstd) > 0:
		return packing{content: program.Zstd, unpacker: "zstd"}, nil
	case slices.Contains(unpackers, "gzip"):
		return packing{content: program.Gzipped(), unpacker: "gzip"}, nil
	}
	content, err := program.Plain()
	if err != nil {
		return packing{}, fmt.Errorf("unpacking the executor: %w", err)
	}
	return packing{content: content, unpacker: "cat", sum: fmt.Sprintf("%x", sha256.Sum256(content))}, nil
}

// install uploads the program to each folder that the node offers, until one holds it.
// It reports whether the node is now starting it through sudo.
func (b *bootstrap) install(ctx context.Context, program *payload.Payload, unpackers []string) (sudo bool, err error) {
	var unusable []string
	for range 2*(len(b.dirs())+1) + 1 {
		word, detail, err := b.uploadReply()
		if err != nil {
			return false, err
		}
		switch word {
		case "ready":
			b.stopDeadline() // The time that the server spends on compression does not count against the node.
			packed, err := pack(program, unpackers)
			if err == nil {
				err = b.upload(ctx, packed)
			}
			if err != nil {
				return false, err
			}
			// If the node asks again, its zstd may be broken.
			unpackers = slices.DeleteFunc(unpackers, func(tool string) bool { return tool == "zstd" })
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

func (b *bootstrap) upload(ctx context.Context, program packing) error {
	content := program.content
	piece := pieceSize
	if b.process.far {
		piece = len(content)
	}
	send := b.send
	if len(content) > chunkSize && !b.target.Local { // The guard's stand-in must not wait for a turn.
		turns := b.uplink.join(len(content))
		defer turns.leave()
		send = func(p []byte) { b.sendInTurns(ctx, turns, p) }
	}

	b.setUploadDeadline("the upload of the executor to make progress")
	b.send(fmt.Appendf(nil, "%d %d %s %s\n", len(content), piece, program.unpacker, program.sum))
	for ; len(content) > piece; content = content[piece:] {
		send(content[:piece])
		if _, _, err := b.uploadReply(); err != nil {
			return err
		}
	}
	send(content)
	return nil
}

// sendInTurns lets a slow link take as long as it needs, while it keeps moving.
func (b *bootstrap) sendInTurns(ctx context.Context, turns *upload, content []byte) {
	for chunk := range slices.Chunk(content, chunkSize) {
		b.stopDeadline()
		turns.awaitTurn(ctx)
		b.setUploadDeadline("the upload of the executor to make progress")
		b.send(chunk)
		turns.hasSent(len(chunk))
	}
}

func (b *bootstrap) uploadReply() (word, detail string, err error) {
	b.setUploadDeadline("the node to store the executor")
	if word, detail, err = b.receive(); err != nil {
		return "", "", b.ended("the upload of the executor broke off")
	}
	return word, detail, nil
}

// setUploadDeadline is setDeadline for a step that a thin link can hold up. Megabytes may wait in the
// buffers on the way, so the time starts again if any have got through, or other uploads have filled
// the link. That happens only so often, since sshd's keepalives look the same.
func (b *bootstrap) setUploadDeadline(awaited string) {
	const mostRenewals = 20
	traffic := func() int64 { return b.process.traffic() + b.uplink.crawled() }
	seen, renewals := traffic(), 0
	b.setRenewableDeadline(b.target.timeout(), awaited, func() bool {
		before := seen
		seen, renewals = traffic(), renewals+1
		return seen > before && renewals <= mostRenewals
	})
}
