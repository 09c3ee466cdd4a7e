package main

import (
	"fmt"
	"io/fs"
	"os"
)

// isLogged reports whether the parent is a sudo that has put pipes of its own between this
// process and SSH. Without a terminal, sudo does that only to log what passes.
func isLogged() bool {
	parent := fmt.Sprintf("/proc/%d", os.Getppid())
	if name, _ := os.ReadFile(parent + "/comm"); string(name) != "sudo\n" {
		return false
	}
	for fd, stream := range []*os.File{os.Stdin, os.Stdout} {
		own, err := stream.Stat()
		if err != nil || own.Mode().Type() != fs.ModeNamedPipe {
			continue
		}
		if sudos, err := os.Stat(fmt.Sprintf("%s/fd/%d", parent, fd)); err == nil && !os.SameFile(own, sudos) {
			return true
		}
	}
	return false
}
