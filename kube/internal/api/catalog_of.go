package api

// CatalogOf is the catalog of a server that lists these types, and prefers the first version that is given of each.
func CatalogOf(served []Resource) *Catalog {
	catalog := &Catalog{served: map[[2]string]Resource{}}
	for _, resource := range served {
		resource.verbs = []string{"list"}
		catalog.served[[2]string{resource.APIVersion, resource.Kind}] = resource
		if _, known := catalog.Find(resource.Group(), resource.Resource); !known {
			catalog.Resources = append(catalog.Resources, resource)
		}
	}
	return catalog
}
