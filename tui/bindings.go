package tui

import "slices"

// bindings lists every action, in the order of the footer and of help. A new one is a file and an entry here.
func bindings() []binding {
	moving := slices.Concat(movementKeys(), paneKeys())
	for i := range moving {
		moving[i].moves = true
	}
	return slices.Concat(
		[]binding{
			filterKey, openKey,
			extendKey, modeKey, pauseKey, deleteKey, deleteAllKey, setTTLKey, removeTTLKey,
			exceptKey, explainKey, tryKey, renewKey, revokeKey, shadowKey, compareKey, cutoverKey, groupKey, rawKey, toViolationsKey, toPolicyKey,
			markKey, undoKey, yamlKey, logsKey, sortKey, copyKey, exportKey, notesKey,
			probeKey, unlockKey, pruneKey, backKey,
		},
		moving,
		[]binding{commandKey, helpKey(), quitKey},
	)
}
