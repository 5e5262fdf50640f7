package secret

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAMessageIsShownAsThePolicyWritesIt(t *testing.T) {
	written := MessagesIn([]byte(`{"rules": [{"validate": {"message": "The owner label is required."}},
		{"validate": {"message": "The password {{ to_upper('{{ request.object.data.password }}') }} is weak."}},
		{"validate": {"message": "{{ request.object.data }}"}}]}`))
	for message, want := range map[string]string{
		"validation error: The owner label is required. rule a failed at path /metadata/labels/": "The owner label is required. It failed at path /metadata/labels/",
		"The password HUNTER2 is weak.":                "The password <masked> is weak.",
		`{"password":"aHVudGVyMg=="}`:                  withheld,
		`failed to substitute: cannot parse "hunter2"`: withheld,
		"": "",
	} {
		if got := AsWritten(message, written); got != want {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}

func TestPoliciesThatFetchSecrets(t *testing.T) {
	for spec, want := range map[string]bool{
		`{"apiCall":{"urlPath":"/api/v1/namespaces/a/secrets/b"}}`:    true,
		`{"expression":"resource.Get('v1', 'secrets', 'a', 'b')"}`:    true,
		`{"apiCall":{"urlPath":"/api/v1/namespaces/a/configmaps/b"}}`: false,
		`{"imageRegistryCredentials":{"secrets":["pull"]}}`:           false,
	} {
		if FetchedBy([]byte(spec)) != want {
			t.Errorf("%s: want %t", spec, want)
		}
	}
}

func TestTheYAMLOfAnEventOrAReportHidesWhatItSaysOfASecret(t *testing.T) {
	for text, shown := range map[string]bool{
		`{"kind":"Event","related":{"kind":"Secret"},"message":"fail; hunter2"}`:                 false,
		`{"kind":"Event","message":"Secret shop/db: [weak] fail (blocked); hunter2"}`:            false,
		`{"kind":"PolicyReport","scope":{"kind":"Secret"},"results":[{"message":"is hunter2"}]}`: false,
		`{"kind":"Event","related":{"kind":"Pod"},"message":"Pod shop/hunter2: fail"}`:           true,
	} {
		var object map[string]any
		if err := json.Unmarshal([]byte(text), &object); err != nil {
			t.Fatal(err)
		}
		Mask(object, false)
		if after, _ := json.Marshal(object); strings.Contains(string(after), "hunter2") != shown {
			t.Errorf("%s becomes %s", text, after)
		}
	}
}
