package webhook

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// plainSegment is a part of a path that reads as a word, such as login or v2, and not as a token.
var plainSegment = regexp.MustCompile(`^[a-z._-]{0,20}\d?$`)

// redirectTarget says where a redirect points, or nothing for another reply. It leaves out whatever may
// be a secret: the login, the query, the path that was called, and segments that look like tokens.
func redirectTarget(response *http.Response) string {
	target, err := response.Location()
	if err != nil || response.StatusCode/100 != 3 {
		return ""
	}
	shown, path := target.Scheme+"://"+target.Host, target.EscapedPath()
	called := strings.TrimSuffix(response.Request.URL.EscapedPath(), "/")
	if called != "" && strings.HasPrefix(path+"/", called+"/") {
		shown, path = shown+"/<same path>", path[len(called):]
	}
	segments, secrets := strings.Split(path, "/"), strings.Split(called, "/")
	for i, segment := range segments {
		if !plainSegment.MatchString(segment) || segment != "" && slices.Contains(secrets, segment) {
			segments[i] = "*"
		}
	}
	return shown + strings.Join(segments, "/")
}
