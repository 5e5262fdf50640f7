// Package unstable gives kytop's own views and commands the judgements that kube does not promise.
//
// Go lets nothing outside kube import kube/internal, and each name in kube is frozen once it is released. The names here are
// not: any release may change or remove them, so no other program should import this package.
package unstable
