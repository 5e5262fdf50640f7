// Package rewrite converts the policies of a repository in the files where they lie. It does no I/O.
package rewrite
