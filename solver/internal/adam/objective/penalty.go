package objective

import (
	"slices"

	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/cpfactor/operator"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/adam/strong"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// misfit is one term of the loss: the square, in a metric, of data + linear*v,
// where v is the solution less its lift.
type misfit struct {
	metric, linear *operator.Operator
	data           *tt.Train
}

// Constructed returns p without the conditions that its settings leave to a penalty.
func Constructed(p *problem.Problem) *problem.Problem {
	hard := *p
	hard.Axes = slices.Clone(p.Axes)
	for j := range hard.Axes {
		if j == 0 && p.Settings.InitialPenalty > 0 || j > 0 && p.Settings.BoundaryPenalty > 0 {
			hard.Axes[j].Conditions = nil
		}
	}
	return &hard
}

// penalties returns the misfits of the initial and the boundary conditions that
// are not built in. The boundary's is the mean over its faces.
func (b *builder) penalties(lift *tt.Train) ([]misfit, error) {
	p := b.problem
	type face struct {
		axis  int
		upper bool
	}
	faces := map[face]bool{}
	for j, a := range p.Axes[1:] {
		for _, c := range a.Conditions {
			faces[face{j, c.Upper}] = true
		}
	}
	initial, err := b.penalty(0, 1, p.Settings.InitialPenalty, lift)
	if err != nil {
		return nil, err
	}
	boundary, err := b.penalty(1, len(p.Axes), p.Settings.BoundaryPenalty/float64(max(1, len(faces))), lift)
	return append(initial, boundary...), err
}

// penalty returns weight times the mean squares of the conditions of the sites
// from lo up to hi, as one misfit for each distinct chain of data. Each such site
// gets one more row for each of its conditions, below its modes, and the metric
// sums over the entries that are in such a row on exactly one site.
func (b *builder) penalty(lo, hi int, weight float64, lift *tt.Train) ([]misfit, error) {
	if weight == 0 {
		return nil, nil
	}
	a, p := b.algebra, b.problem
	conditions := make([][]problem.Condition, len(p.Axes))
	traces, norms, plain := b.terms(), b.terms(), b.unweighted()
	var chains []*problem.Chain
	for j, s := range b.spaces {
		traces[j], norms[j] = a.Identity(0, 0, s.Modes), b.norm(j, plain, 0)
		if j < lo || j >= hi || len(p.Axes[j].Conditions) == 0 {
			continue
		}
		conditions[j] = p.Axes[j].Conditions
		trace := linalg.Identity(s.Modes).Resized(s.Modes+len(conditions[j]), s.Modes)
		for i, c := range conditions[j] {
			copy(trace.Row(s.Modes+i), basis.Functional(s, c.Upper, c.Derivatives))
			if !slices.Contains(chains, c.Data) {
				chains = append(chains, c.Data)
			}
		}
		traces[j], lift = a.Dense(0, 0, trace), lift.Mapped(a.Work, j, trace)
	}
	linear := a.Compose(operator.Kronecker(traces), b.mask)
	var misfits []misfit
	for _, chain := range chains {
		faces := b.terms()
		for j, s := range b.spaces {
			carries := make([]float64, len(conditions[j]))
			for i, c := range conditions[j] {
				if c.Data == chain {
					carries[i] = 1
				}
			}
			faces[j] = a.Diagonal(s.Modes, s.Modes, carries)
		}
		m := misfit{a.Reduce(operator.Counting(norms, faces, 1, 1)).Times(linalg.NewScaled(weight, 0)), linear, lift}
		if chain != nil {
			data, err := b.faceData(chain, conditions, faces)
			if err != nil {
				return nil, err
			}
			if m.data = cpfactor.Mask(b.interactions()).Train(data).Negated(); !lift.IsZero() {
				m.data = tt.Sum(m.data, lift)
			}
		}
		misfits = append(misfits, m)
	}
	return misfits, nil
}

// faceData returns a chain's coefficients, with its values on the faces that
// carry it in the rows of their conditions.
func (b *builder) faceData(chain *problem.Chain, conditions [][]problem.Condition, faces []operator.Term) (*tt.Train, error) {
	carriers := len(slices.DeleteFunc(slices.Clone(faces), func(t operator.Term) bool { return t.Block == nil }))
	t := tt.New(chain.Exp)
	for j, site := range chain.Sites {
		s := b.spaces[j]
		core := tt.NewCore(site.Left, s.Modes+len(conditions[j]), site.Right)
		for _, e := range site.Edges {
			fibre := make([]float64, core.Modes)
			// Data for one axis alone need not be finite between that axis's faces.
			if carriers > 1 || faces[j].Block == nil {
				coef, err := strong.Project(e.Func, s, j)
				if err != nil {
					return nil, err
				}
				copy(fibre, coef)
			}
			for i, c := range conditions[j] {
				if c.Data == chain {
					end := s.Lo
					if c.Upper {
						end = s.Hi
					}
					fibre[s.Modes+i] = problem.ValueAt(e.Func, end)
				}
			}
			if !linalg.Finite(linalg.Norm(fibre)) {
				return nil, &problem.Invalid{Key: "data", Reason: "boundary or initial data is not finite where it is imposed"}
			}
			for k, v := range fibre {
				core.Slice(e.From).Row(k)[e.To] += e.Weight * v
			}
		}
		t.Append(core)
	}
	return t, nil
}
