package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"net/http"

	"github.com/gin-gonic/gin"
)

//go:embed templates assets
var files embed.FS

// asset is a static file. Its URL carries its version, so it can be cached for good.
type asset struct {
	content            []byte
	mediaType, version string
}

var assets = map[string]asset{
	"console.css": loadAsset("text/css; charset=utf-8", "theme.css", "base.css", "pages.css"),
	"theme.css":   loadAsset("text/css; charset=utf-8", "theme.css"), // for the demo
	"console.js":  loadAsset("text/javascript; charset=utf-8", "console.js"),
	"icon.svg":    loadAsset("image/svg+xml", "icon.svg"),
}

func loadAsset(mediaType string, names ...string) asset {
	var content []byte
	for _, name := range names {
		part, err := files.ReadFile("assets/" + name)
		if err != nil {
			panic(err)
		}
		content = append(content, part...)
	}
	digest := sha256.Sum256(content)
	return asset{content: content, mediaType: mediaType, version: hex.EncodeToString(digest[:6])}
}

func (a asset) serve(g *gin.Context) {
	// During an upgrade, an old instance may be asked for the new version.
	if g.Query("v") == a.version {
		g.Header("Cache-Control", "max-age=31536000, immutable")
	}
	g.Data(http.StatusOK, a.mediaType, a.content)
}
