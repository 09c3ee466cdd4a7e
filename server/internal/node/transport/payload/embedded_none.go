//go:build !executors

package payload

import "embed"

// embedded is empty unless make has built the executors and set the tag.
var embedded embed.FS
