package match

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestAContextEntryKeepsWhatItFetchesThroughJSON(t *testing.T) {
	written := `{"name": "n", "apiCall": {"urlPath": "/api", "method": "POST", "data": [{"key": "k", "value": "{{element}}"}]}}`
	var first, second ContextEntry
	if err := json.Unmarshal([]byte(written), &first); err != nil {
		t.Fatal(err)
	}
	call := FetchOf(first).APICall
	if first.APICall.URLPath != "/api" || call.Method != "POST" || string(call.Data[0].Value) != `"{{element}}"` {
		t.Errorf("the entry has %+v, and fetches %+v", first.APICall, call)
	}
	raw, err := json.Marshal(first)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(raw, &second); err != nil || !reflect.DeepEqual(first, second) {
		t.Errorf("%s reads as %+v, %v", raw, second, err)
	}
}
