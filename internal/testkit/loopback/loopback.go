// Package loopback runs throwaway nodes for the demo and for tests. A node is an SSH
// server on 127.0.0.1 that runs commands as the current user, with a home of its own.
package loopback

import (
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// NewKey writes a new private key to a file, and returns its public half.
func NewKey(path string) (ssh.PublicKey, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, pem.EncodeToMemory(block), 0o600); err != nil {
		return nil, err
	}
	return ssh.NewPublicKey(public)
}

// Start starts a node that lets in the holder of one key, under any user name.
// A wrapper is a program and its arguments, which is given the shell to run as its further arguments.
func Start(home string, authorized ssh.PublicKey, wrapper ...string) (*Node, error) {
	return Serve(authorized, func(_, command string, channel ssh.Channel) uint32 {
		return run(home, slices.Concat(wrapper, []string{"/bin/sh", "-c", command}), channel)
	})
}

func run(home string, argv []string, channel ssh.Channel) (status uint32) {
	const cannotRun = 126
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, channel, channel.Stderr()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "SUIL_NODE_LOCK=" + home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// With the channel as Stdin, Wait would also wait for the client to close it.
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return cannotRun
	}
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, channel)
	}()
	_ = cmd.Wait()
	return uint32(cmd.ProcessState.ExitCode()) & 0xff
}
