package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

//go:embed static
var staticFiles embed.FS

// styleSheet is the one that pages load: static/base.css, and then those of the screens.
const styleSheet = "console.css"

// An asset is a file that is the same for everybody, and needs no sign-in.
type asset struct {
	content []byte
	version string
}

var assets = sync.OnceValue(func() map[string]asset {
	// The files are part of the program, so reading them cannot fail.
	names, _ := fs.Glob(staticFiles, "static/*")
	all := map[string]asset{}
	for _, name := range names {
		content, _ := staticFiles.ReadFile(name)
		if name = path.Base(name); path.Ext(name) == ".css" {
			name, content = styleSheet, append(all[styleSheet].content, content...)
		}
		sum := sha256.Sum256(content)
		all[name] = asset{content, hex.EncodeToString(sum[:8])}
	}
	return all
})

// assetURL returns a URL that changes with the file, so that browsers may keep it.
func assetURL(name string) string { return link("/static/"+name, "v", assets()[name].version) }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	a, ok := assets()[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// Package mime would ask this machine's own tables.
	types := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)])
	if r.URL.Query().Get("v") == a.version {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	_, _ = w.Write(a.content) // It fails only if the browser has gone.
}
