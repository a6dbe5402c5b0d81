package command

import (
	"encoding/binary"
	"slices"
	"time"
	"tsmpi/simd/linalg"
	"tsmpi/solver/state"
)

// resume returns the state in the folder's checkpoint on every process. Process 0 reads
// and sends it a part at a time, so long arrays are never whole on any of them.
func (v *solve) resume() (state.Arrays, error) {
	arrays := state.Arrays{}
	// A heading has the lengths of an array and of its next part, and then its name. An empty one ends the file.
	const nameAt = 16
	receive := func(heading []byte, part []float64) {
		name, length := string(heading[nameAt:]), int(binary.LittleEndian.Uint64(heading))
		if !v.leads() {
			part = make([]float64, binary.LittleEndian.Uint64(heading[8:]))
		}
		bounds := slices.Repeat([]int{len(part)}, v.team.Processes()+1)
		bounds[0] = 0
		v.team.Allgather(part, bounds)
		kept := linalg.Keep(part)
		if v.store.Pays(length) {
			kept = v.store.Stow(part, 1)
		}
		arrays[name] = append(arrays[name], kept)
	}
	if !v.leads() {
		for heading := v.team.Broadcast(nil); len(heading) > 0; heading = v.team.Broadcast(nil) {
			receive(heading, nil)
		}
		return arrays, v.agree(nil)
	}
	c, err := v.folder.ScanCheckpoint(func(name string, length int, part []float64) {
		lengths := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(length)), uint64(len(part)))
		receive(v.team.Broadcast(append(lengths, name...)), part)
	})
	if v.team.Broadcast(nil); err == nil {
		v.began = v.began.Add(-time.Duration(c.Seconds * float64(time.Second)))
	}
	return arrays, v.agree(err)
}
