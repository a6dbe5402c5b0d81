package galerkin

import (
	"math"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Weight is a positive function of one coordinate. The norm of a discretisation is
// that of L2 under the product of its sites' weights. Sites share a weight by its key.
type Weight interface {
	basis.Func
	Key() string
}

// metric is an upper triangular r such that |r c| is the weighted norm of the function with coefficients c.
type metric struct{ r, inverse linalg.Matrix }

func newMetric(w *linalg.Work, s basis.Space, weight Weight) (*metric, error) {
	// Any positive quadrature gives a norm, so this one need not be exact.
	rule, err := s.Rule(2)
	if err != nil {
		return nil, err
	}
	points, weights := rule.Nodes()
	values := basis.Table(s, points, 0)
	for q, x := range points {
		linalg.Scale(math.Sqrt(weights[q]*weight.Eval(x)), values.Row(q))
	}
	_, r := w.QR(values)
	return &metric{r, inverse(w, r)}, nil
}

// Weighted returns a train of coefficients in coordinates whose Euclidean norm is the discretisation's.
func (d *Discretisation) Weighted(u *tt.Train) *tt.Train {
	return d.byMetric(u, func(m *metric) linalg.Matrix { return m.r })
}

func (d *Discretisation) byMetric(u *tt.Train, matrix func(*metric) linalg.Matrix) *tt.Train {
	out := u.Copy()
	for j, m := range d.metrics {
		if m != nil {
			out.Map(d.Work, j, matrix(m), false)
		}
	}
	return out
}

// Round rounds a train of coefficients in the discretisation's norm.
func (d *Discretisation) Round(u *tt.Train, accuracy tt.Accuracy) *tt.Train {
	return d.byMetric(accuracy.Round(d.Work, d.Weighted(u)), func(m *metric) linalg.Matrix { return m.inverse })
}

// Norm returns the norm of one train of coefficients for each unknown, each over its scale.
// That is the Euclidean norm of an iterate where there is no lift.
func (d *Discretisation) Norm(u []*tt.Train) linalg.Scaled {
	var norm linalg.Scaled
	for a, t := range u {
		norm = norm.Hypot(tt.Norm(d.Work, d.Weighted(t)).Times(1 / d.Scales[a]))
	}
	return norm
}

// Profiles returns those of tt.Profiles, with the other cores orthonormal in the norm.
// Each has a row for each function of the site's space, and is divided by scale.
func (d *Discretisation) Profiles(u *tt.Train, scale linalg.Scaled) []linalg.Matrix {
	profiles, exps := tt.Profiles(d.Work, d.Weighted(u))
	for j, exp := range exps {
		if m := d.metrics[j]; m != nil {
			profiles[j] = d.Work.Mul(m.inverse, profiles[j])
		}
		linalg.Scale(min(linalg.Scaled{Frac: 1, Exp: exp}.Over(scale), math.MaxFloat32), profiles[j].Data)
	}
	return profiles
}

// Grams returns each site's Gram matrix in its weight, which is empty where that is 1. It is nil if all are.
func (d *Discretisation) Grams() []linalg.Matrix {
	if d.weights == nil {
		return nil
	}
	grams := make([]linalg.Matrix, len(d.metrics))
	for j, m := range d.metrics {
		if m != nil {
			grams[j] = d.Work.TMul(m.r, m.r)
		}
	}
	return grams
}
