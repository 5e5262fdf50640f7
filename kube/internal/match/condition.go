package match

import (
	"bytes"
	"encoding/json"
)

// Expression is a named condition or variable in CEL.
type Expression struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
}

// Comparison is a condition of the kyverno.io kinds, with JMESPath between braces.
type Comparison struct {
	Key      json.RawMessage `json:"key"`
	Operator string          `json:"operator"`
	Value    json.RawMessage `json:"value"`
}

func (c Comparison) String() string {
	return unquoted(c.Key) + " " + c.Operator + " " + unquoted(c.Value)
}

func unquoted(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil || text == "" {
		return string(value)
	}
	return text
}

// Comparisons hold if all of All and one of Any do.
type Comparisons struct {
	Any []Comparison `json:"any,omitzero"`
	All []Comparison `json:"all,omitempty"`
}

// UnmarshalJSON also takes the old form, a bare list of which all must hold.
func (c *Comparisons) UnmarshalJSON(raw []byte) error {
	if bytes.HasPrefix(raw, []byte("[")) {
		return json.Unmarshal(raw, &c.All)
	}
	type fields Comparisons
	return json.Unmarshal(raw, (*fields)(c))
}

// ContextEntry is a variable of a kyverno.io rule or cleanup policy.
type ContextEntry struct {
	Name            string
	Variable        *Variable
	APICall         *APICall
	ConfigMap       *struct{ Name, Namespace string }
	GlobalReference *struct{ Name, JMESPath string }
	ImageRegistry   *struct {
		Reference, JMESPath      string
		ImageRegistryCredentials *struct{}
	}
	// OfFirstObject marks one that a cleanup run works out for its first object and then keeps.
	OfFirstObject bool `json:"-"`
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
