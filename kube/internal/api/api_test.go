package api

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/client-go/rest"
)

func TestReadOnlyPassesOnlyReadsReviewsAndDryRuns(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	client, err := New(&rest.Config{Host: server.URL + "/behind/a/proxy"}, true)
	if err != nil {
		t.Fatal(err)
	}
	for line, passes := range map[string]bool{
		"GET /api/v1/pods":                                   true,
		"POST " + AccessReviews + " {}":                      true,
		"PATCH /api/v1/pods/a?dryRun=All []":                 true,
		`DELETE /api/v1/pods/a {"dryRun":["All"]}`:           true,
		"PATCH /api/v1/pods/a []":                            false,
		"PUT /api/v1/pods/a?dryRun= {}":                      false,
		"POST /apis/example.com/v1/subjectaccessreviews {}":  false,
		"DELETE " + AccessReviews:                            false,
		`DELETE /api/v1/pods/a?dryRun=All {"kind":"Delete"}`: false,
		`DELETE /api/v1/pods/a {"DRYRUN":["All"]}`:           false,
		"CONNECT /api/v1/pods/a":                             false,
	} {
		parts := append(strings.Fields(line), "")
		target, _ := url.Parse(parts[1])
		_, err := client.Do(t.Context(), Request{Method: parts[0], Path: target.Path, Query: target.Query(), Body: []byte(parts[2])})
		if passes && err != nil || !passes && !errors.Is(err, ErrReadOnly) {
			t.Errorf("%s: got %v, want it to pass: %t", line, err, passes)
		}
	}
}

func TestClockNeverRunsAheadOfTheServerAndFollowsAJump(t *testing.T) {
	var clock Clock
	local := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, offset := range []time.Duration{-3*time.Hour + 400*time.Millisecond, 90 * time.Second} {
		for range 20 {
			local = local.Add(4130 * time.Millisecond)
			clock.observe(local.Add(offset).Format(http.TimeFormat), local.Add(-10*time.Millisecond), local.Add(10*time.Millisecond))
			if clock.low > offset {
				t.Fatalf("the offset is taken as %s, ahead of the true %s", clock.low, offset)
			}
		}
		if offset-clock.low > 200*time.Millisecond {
			t.Errorf("the offset settled at %s, want near %s", clock.low, offset)
		}
	}
}

func FuzzSplitPage(f *testing.F) {
	f.Add(`{"items":[ {"a":[1]} , 7 ],"metadata":{"continue":"x"}}`)
	f.Add(`{"metadata":null,"items":null}`)
	f.Add(`{"items":[{"a":`)
	f.Fuzz(func(t *testing.T, body string) {
		page, err := splitPage([]byte(body))
		for _, item := range page.Items {
			if err == nil && !jsontext.Value(item).IsValid(Lenient) {
				t.Fatalf("%q was cut into the invalid item %q", body, item)
			}
		}
	})
}
