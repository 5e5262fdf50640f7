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
