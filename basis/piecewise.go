package basis

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"tsmpi/simd/linalg"
)

// Mesh divides an interval or a circle into pieces.
type Mesh struct {
	// Periodic and Law are those of a Spectral. The seam of a circle is a joint like any other.
	Periodic, Law bool
	// Breaks ascend from the lower end of the axis to the upper one.
	Breaks []float64
	// Degrees has one entry for each piece, of at least 2*Joined - 1.
	Degrees []int
	// Joined is how many derivatives, from order 0, are continuous: half an equation's order, rounded up.
	Joined int
}

// Size returns the dimension of the piecewise polynomials on the mesh.
func (m Mesh) Size() int {
	size := m.Joined
	if m.Periodic {
		size = 0
	}
	for _, degree := range m.Degrees {
		size += degree + 1 - m.Joined
	}
	return size
}

// Piecewise is the piecewise polynomials on a Mesh, in a basis that runs from coarse to fine.
type Piecewise struct {
	mesh  Mesh
	key   string
	cells []cell
	// offsets has the place of each cell's first polynomial among those of all cells, and then their number.
	offsets []int
	// coef returns, in column a, the coefficients of function a in the polynomials of all cells.
	coef func() linalg.Matrix
}

// NewPiecewise returns the space on a mesh. Its basis is built when first used.
func NewPiecewise(m Mesh) *Piecewise {
	m.Breaks, m.Degrees = slices.Clone(m.Breaks), slices.Clone(m.Degrees)
	p := &Piecewise{mesh: m, offsets: []int{0}}
	for i, degree := range m.Degrees {
		outermost := [2]bool{!m.Periodic && i == 0, !m.Periodic && i == len(m.Degrees)-1}
		p.cells = append(p.cells, cell{Spectral: Spectral{Lo: m.Breaks[i], Hi: m.Breaks[i+1], Modes: degree + 1}, outermost: outermost})
		p.offsets = append(p.offsets, p.offsets[i]+degree+1)
	}
	p.key = key(p)
	p.coef = sync.OnceValue(func() linalg.Matrix {
		return integrals.get(integralKey{space: p.key, f: "basis"}, func() integral { return integral{matrix: p.hierarchy()} }).matrix
	})
	return p
}

// Vanishing returns the same functions, for forms whose rows will be combined into test functions that vanish at the
// lower and the upper end, each with so many derivatives from order 0. Such forms leave out the terms at the ends that
// would cancel. On a piece of width h those exceed the rest by h^(-1/2), and their rounding would act as a flux.
func (p *Piecewise) Vanishing(orders [2]int) *Piecewise {
	tested := *p
	tested.cells, tested.key = slices.Clone(p.cells), fmt.Sprint(p.key, " vanishing ", orders)
	for i := range tested.cells {
		tested.cells[i].vanishing = orders
	}
	return &tested
}

// Mesh returns the mesh, whose slices the caller must not change.
func (p *Piecewise) Mesh() Mesh { return p.mesh }

// Domain returns the axis.
func (p *Piecewise) Domain() Domain {
	return Spectral{Periodic: p.mesh.Periodic, Lo: p.cells[0].Lo, Hi: p.cells[len(p.cells)-1].Hi, Law: p.mesh.Law}.Domain()
}

// Size returns the number of functions.
func (p *Piecewise) Size() int { return p.mesh.Size() }

// Key names the space.
func (p *Piecewise) Key() string { return p.key }

func (p *Piecewise) length() float64 { return p.cells[len(p.cells)-1].Hi - p.cells[0].Lo }

// share returns a cell's part of the measure.
func (p *Piecewise) share(i int) float64 { return (p.cells[i].Hi - p.cells[i].Lo) / p.length() }

// block returns those rows of a matrix that belong to a cell's polynomials.
func (p *Piecewise) block(m linalg.Matrix, i int) linalg.Matrix {
	return m.Band(p.offsets[i], p.offsets[i+1])
}

// Pieces returns the Legendre coefficients, on each piece, of the functions with the given
// coefficients. They are scaled so that their squares add up to the squared norm on the whole axis.
func (p *Piecewise) Pieces(coef linalg.Matrix) []linalg.Matrix {
	all, pieces := new(linalg.Work).Mul(p.coef(), coef), make([]linalg.Matrix, len(p.cells))
	for i := range pieces {
		pieces[i] = p.block(all, i)
		linalg.Scale(math.Sqrt(p.share(i)), pieces[i].Data)
	}
	return pieces
}

// Values sets dst[a] to the order-th derivative of function a at x, or at a joint to the mean of the two sides.
func (p *Piecewise) Values(dst []float64, x float64, order int) {
	dst = dst[:p.Size()]
	clear(dst)
	breaks, last := p.mesh.Breaks, len(p.cells)-1
	if p.mesh.Periodic && (x < breaks[0] || x > breaks[last+1]) {
		x -= p.length() * math.Floor((x-breaks[0])/p.length())
	}
	var scratch [64]float64
	add := func(i int, x, weight float64) {
		values := slices.Grow(scratch[:0], p.cells[i].Modes)[:p.cells[i].Modes]
		p.cells[i].Values(values, x, order)
		for k, v := range values {
			linalg.Axpy(weight*v, p.coef().Row(p.offsets[i]+k), dst)
		}
	}
	i, joint := slices.BinarySearch(breaks, x)
	if joint && (p.mesh.Periodic || i > 0 && i <= last) {
		left, right := (i+last)%(last+1), i%(last+1)
		add(left, p.cells[left].Hi, 0.5)
		add(right, p.cells[right].Lo, 0.5)
	} else {
		add(min(max(i-1, 0), last), x, 1)
	}
}
