package match

import "encoding/json"

// ContextEntry is a variable of a kyverno.io rule or cleanup policy.
// Released types reach it, so its fields keep their types, and FetchOf has what they leave out.
type ContextEntry struct {
	Name                                      string
	Variable                                  *Variable
	APICall                                   *struct{ URLPath, JMESPath string }
	ConfigMap, ImageRegistry, GlobalReference *struct{}
	// OfFirstObject marks one that a cleanup run works out for its first object and then keeps.
	OfFirstObject bool `json:"-"`

	fetch Fetch
}

// Fetch is all that a context entry says about what it reads from outside the request.
type Fetch struct {
	APICall         *APICall
	ConfigMap       *struct{ Name, Namespace string }
	GlobalReference *struct{ Name, JMESPath string }
	ImageRegistry   *struct {
		Reference, JMESPath      string
		ImageRegistryCredentials *struct{}
	}
}

// FetchOf is a function, as a method would be promised with the type.
func FetchOf(e ContextEntry) Fetch { return e.fetch }

// contextFields is a ContextEntry without its methods.
type contextFields ContextEntry

// UnmarshalJSON also reads the entry's Fetch.
func (e *ContextEntry) UnmarshalJSON(raw []byte) error {
	if err := json.Unmarshal(raw, (*contextFields)(e)); err != nil {
		return err
	}
	return json.Unmarshal(raw, &e.fetch)
}

// MarshalJSON writes the Fetch too, so that a search of the text finds each variable that the entry reads.
func (e ContextEntry) MarshalJSON() ([]byte, error) {
	if e.fetch == (Fetch{}) {
		return json.Marshal(contextFields(e))
	}
	return json.Marshal(struct {
		Name     string
		Variable *Variable
		Fetch
	}{Name: e.Name, Variable: e.Variable, Fetch: e.fetch})
}

// APICall is a context entry that comes from the API server, or else from a service.
type APICall struct {
	URLPath, Method, JMESPath string
	Default                   json.RawMessage `json:",omitempty"`
	Data                      []struct {
		Key   string
		Value json.RawMessage `json:",omitempty"`
	}
	Service *struct {
		URL, CABundle string
		Headers       []struct{ Key, Value string }
	}
}

// Variable is a context entry that is worked out from the request alone.
type Variable struct {
	JMESPath       string
	Value, Default json.RawMessage `json:",omitempty"`
}

// Source says where an entry from outside comes from.
func (e ContextEntry) Source() string {
	switch {
	case e.OfFirstObject:
		return "the first object of the run"
	case e.ConfigMap != nil:
		return "a ConfigMap"
	case e.ImageRegistry != nil:
		return "an image registry"
	case e.GlobalReference != nil:
		return "a GlobalContextEntry"
	}
	return "an API call"
}
