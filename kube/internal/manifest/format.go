package manifest

import (
	"fmt"
	"strings"
)

// A backup starts with its header, which names the format.
const (
	BackupFormat = 1
	BackupHeader = "# kytop backup, format %d"
)

// KnownFormat refuses a backup that a newer kytop wrote.
func KnownFormat(text []byte) error {
	written := 0
	_, _ = fmt.Sscanf(strings.TrimSpace(string(text[:min(len(text), 80)])), BackupHeader, &written)
	if written > BackupFormat {
		return fmt.Errorf("line 1: it has format %d, which needs a newer kytop", written)
	}
	return nil
}
