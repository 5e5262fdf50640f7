package release

import (
	"fmt"
	"regexp"
	"strings"
)

var typedRelease = regexp.MustCompile(`^v?(1\.[1-9]\d?(?:\.\d{1,2})?)(?:\.x|-(?:alpha|beta|rc)[.\d]*)?$`)

// Named reads a release as a person types it. A minor alone stands for any of its patches.
func Named(typed string) (Release, error) {
	parts := typedRelease.FindStringSubmatch(strings.ToLower(strings.TrimSpace(typed)))
	if parts == nil {
		return Release{}, fmt.Errorf("%q is no release of Kyverno: write one such as 1.16 or v1.16.4, not its Helm chart's version", typed)
	}
	return Parse("v" + parts[1]), nil
}

// CELVersion is the newest API version in which the release is sure to serve the CEL kinds. It serves all of them in the same.
func (r Release) CELVersion() string {
	switch minor := r.span().first.minor; {
	case minor >= 17:
		return "v1"
	case minor == 16:
		return "v1beta1"
	}
	return "v1alpha1"
}
