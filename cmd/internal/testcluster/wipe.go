package testcluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

// keyRange is a request to etcd's JSON gateway.
type keyRange struct {
	Key      []byte `json:"key"`
	End      []byte `json:"range_end,omitempty"`
	KeysOnly bool   `json:"keys_only,omitempty"`
}

// keptKeys are CRDs, and what the API server keeps up for itself.
var keptKeys = regexp.MustCompile(`^/registry/(apiextensions|apiregistration|flowschemas|prioritylevel|ranges|servicecidrs|` +
	`ipaddresses/127\.96\.0\.1$|services/specs/default/kubernetes$|leases/kube-system/apiserver-|` +
	`configmaps/kube-system/(extension-apiserver|kube-apiserver)-|namespaces/(default|kube-(system|public|node-lease))$)`)

func (s *Server) askEtcd(verb string, request keyRange) (keys []string, err error) {
	body, _ := json.Marshal(request)
	response, err := http.Post(s.plane.etcdURL+"/v3/kv/"+verb, "application/json", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct{ KVs []struct{ Key []byte } }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("etcd's %s: %s: %w", verb, response.Status, err)
	}
	for _, each := range answer.KVs {
		keys = append(keys, string(each.Key))
	}
	return keys, nil
}

func (s *Server) keys() ([]string, error) {
	return s.askEtcd("range", keyRange{Key: []byte("/registry/"), End: []byte("/registry0"), KeysOnly: true})
}

// Wipe removes what tests made, but for CRDs, so that the server can be used again.
// It goes to etcd, which takes a tenth of the CPU that deleting through the API does.
func (s *Server) Wipe() error {
	keys, err := s.keys()
	isKept := func(key string) bool { return slices.Contains(s.ownKeys, key) || keptKeys.MatchString(key) }
	for err == nil && len(keys) > 0 {
		// Keys come sorted, so one request removes all those before the next that is kept.
		doomed := slices.IndexFunc(keys, isKept)
		if doomed < 0 {
			doomed = len(keys)
		}
		if doomed > 0 {
			_, err = s.askEtcd("deleterange", keyRange{Key: []byte(keys[0]), End: []byte(keys[doomed-1] + "\x00")})
		}
		keys = keys[min(doomed+1, len(keys)):]
	}
	return err
}
