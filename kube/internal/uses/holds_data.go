package uses

import "slices"

// HoldsData reports whether deleting an object of a kind loses something that creating it again does not bring back.
func HoldsData(kind string) bool {
	return slices.Contains([]string{"Namespace", "PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition"}, kind)
}
