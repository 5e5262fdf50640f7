// Package rewrite converts the policies of a repository in the files where they lie. It does no I/O.
//
// It edits text, and never writes out a parsed file, so that all it does not mean to change stays byte for byte.
// Whatever it cannot carry over holds a policy back: that stays as it is, and the overlays go on patching it.
//
//	hold.go                      what keeps a policy as it is, known before anything is edited
//	overlay.go, selector.go      kustomizations, and Flux's and Argo CD's patches, as they are written
//	repository.go, build.go      what Kustomize makes of the policies
//	mode.go, setting.go          which patches only switch a mode, and what that means for each successor
//	retarget.go, remerge.go      the patches that take their place, with a target and without
//	objects.go, orphan.go        the edits to policies and exceptions
//	comments.go, place.go        where a policy's comments go
//	verify.go                    the edited files are read and built again, and a surprise holds its policy back
//	references.go, search.go     what still names a policy that is gone
//	document.go, span.go         where a node lies in a file
//	text.go                      the encoding and the line endings in which a file is stored
package rewrite
