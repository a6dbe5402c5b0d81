package solution

import "slices"

// Divided reports whether a train of the solution is divided among processes. All of them must then call its methods alike.
func (s *Solution) Divided() bool {
	for _, state := range s.States {
		for _, field := range slices.Concat(state.Fields, state.Witness) {
			if slices.ContainsFunc(field, func(slab Slab) bool { return slab.Train.Divided() }) {
				return true
			}
		}
	}
	return slices.ContainsFunc(s.Views, (*Solution).Divided)
}

// Fetched returns the solution whole, so that each process can use it by itself. All of them call it.
func (s *Solution) Fetched() *Solution {
	out := *s
	out.States, out.Views = slices.Clone(s.States), slices.Clone(s.Views)
	for i, state := range s.States {
		out.States[i].Fields, out.States[i].Witness = fetched(state.Fields), fetched(state.Witness)
	}
	for i, view := range s.Views {
		out.Views[i] = view.Fetched()
	}
	return &out
}

func fetched(fields []Field) []Field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		fields[i] = slices.Clone(field)
		for k, slab := range field {
			fields[i][k].Train = slab.Train.Fetched()
		}
	}
	return fields
}
