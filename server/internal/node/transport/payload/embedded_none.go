//go:build !executors

package payload

import "debug/elf"

// embedded returns nothing unless make has built the executors and set the tag.
func embedded(elf.Machine) (gzipped, zstd []byte) { return nil, nil }
