package release

import "testing"

func TestATypedReleaseHasTheAPIVersionThatItServes(t *testing.T) {
	for typed, want := range map[string]string{
		"1.14": "v1alpha1", "v1.15.3": "v1alpha1", "1.16": "v1beta1", " V1.16.4": "v1beta1", "1.16.x": "v1beta1",
		"1.17.0-rc.1": "v1", "1.21": "v1",
		"": "", "latest": "", "3.5.2": "", "1": "", "1.0": "", "1.16abc": "", "1,16": "", "1.16.4.1": "",
	} {
		named, err := Named(typed)
		if (err != nil) != (want == "") || err == nil && named.CELVersion() != want {
			t.Errorf("%q gives %s and %v, want %q", typed, named.CELVersion(), err, want)
		}
	}
}
