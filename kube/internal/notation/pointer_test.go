package notation

import "testing"

func TestAKeyGoesIntoAPointerAndBack(t *testing.T) {
	for key, step := range map[string]string{"app": "app", "kyverno.io/ttl": "kyverno.io~1ttl", "~1": "~01", "~/": "~0~1"} {
		if PointerStep(key) != step || PointerKey(step) != key {
			t.Errorf("%q is written as %q, and %q is read as %q", key, PointerStep(key), step, PointerKey(step))
		}
	}
}
