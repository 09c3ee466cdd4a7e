//go:build executors

package payload

import "embed"

//go:embed suil-executor-amd64.gz suil-executor-arm64.gz
var embedded embed.FS
