//go:build !unix

package api

import "os/exec"

func detach(*exec.Cmd) {}
