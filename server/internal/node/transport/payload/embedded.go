//go:build executors

package payload

import (
	"debug/elf"
	_ "embed"
)

var (
	//go:embed suil-executor-amd64.gz
	amd64Gzip []byte
	//go:embed suil-executor-amd64.zst
	amd64Zstd []byte
	//go:embed suil-executor-arm64.gz
	arm64Gzip []byte
	//go:embed suil-executor-arm64.zst
	arm64Zstd []byte
)

func embedded(machine elf.Machine) (gzipped, zstd []byte) {
	if machine == elf.EM_AARCH64 {
		return arm64Gzip, arm64Zstd
	}
	return amd64Gzip, amd64Zstd
}
