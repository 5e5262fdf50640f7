package api

import (
	"errors"
	"sync"
	"time"
)

// ErrNeedsPerson means that a credential plugin gave no credential when it was run with no terminal.
var ErrNeedsPerson = errors.New("it needs you to sign in")

// unattendedFor is how long a plugin may take without a person. One that takes longer is waiting for one.
const unattendedFor = 10 * time.Second

// Keyring lets the sessions of one process use the credential that an earlier one got for their context. It is only ever in memory.
type Keyring struct{ byContext sync.Map }

// Share makes the plugin take its credential from a keyring, and leave each new one there.
func (p *Plugin) Share(keyring *Keyring, context string) {
	if keyring == nil {
		return
	}
	if kept, found := keyring.byContext.Load(context); found && kept.(*credential).usable() {
		p.current.Store(kept.(*credential))
	}
	p.obtained = func(fresh *credential) { keyring.byContext.Store(context, fresh) }
}
