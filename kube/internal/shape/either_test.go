package shape

import "testing"

func TestAShapeJoinedWithItselfDoesNotGrow(t *testing.T) {
	if joined := Either(PodOrTemplate(), PodOrTemplate()); len(joined.types) != 1 || joined.Type != Map {
		t.Errorf("got %+v", joined)
	}
}
