//go:build linux

package main

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"k8s.io/client-go/rest"
)

var continueToken = regexp.MustCompile(`"continue":"([^"]*)"`)

// rawRead pages through the reports and decodes nothing. It is the floor for any client.
func (b *bench) rawRead() (time.Duration, error) {
	client, err := rest.HTTPClientFor(b.server.Config)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	for token := ""; ; {
		response, err := client.Get(strings.TrimSuffix(b.server.Config.Host, "/") + reportsAPI + "/policyreports?limit=500&continue=" +
			url.QueryEscape(token))
		if err != nil {
			return 0, err
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
			return 0, cmp.Or(err, errors.New(response.Status))
		}
		// A custom resource's list has its metadata at the end.
		found := continueToken.FindSubmatch(body[max(0, len(body)-1000):])
		if found == nil || len(found[1]) == 0 {
			return time.Since(began).Round(time.Millisecond), nil
		}
		token = string(found[1])
	}
}

// warmRawRead reads twice, so that neither side pays for warming the server.
func (b *bench) warmRawRead() (time.Duration, error) {
	if _, err := b.rawRead(); err != nil {
		return 0, err
	}
	return b.rawRead()
}
