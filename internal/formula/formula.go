// Package formula compiles the formulas of a job to chains.
//
// A formula is parsed to nodes (scan.go, parse.go) and unrolled into a shared,
// simplified expression (expand.go, expr.go, calculus.go), which can be
// evaluated as it is (program.go). Separation (separate.go) turns it into one
// chain for each degree in u, by sums (add.go) and products (chain.go) that are
// each brought back to the fewest states (minimize.go). Time and memory are
// linear in the number of terms written out, for chains of bounded width.
package formula

import (
	"slices"

	"tsmpi/solver/problem"
)

// Param is a formula or, if List is not nil, a list.
type Param struct {
	Formula string
	List    []Param
}

// Interval is the range of a coordinate.
type Interval struct{ Lo, Hi float64 }

// Scope is what a job's formulas can refer to. Its methods fail with an *Error.
type Scope struct {
	Params map[string]Param
	// Dim is zero while it is not yet known.
	Dim   int
	Timed bool
	// Box has the interval of each site, time first. Number does not need it.
	Box []Interval
	// work counts against maxWork, for all formulas together.
	work int
}

// builder compiles one formula. Nothing is shared between two, so neither can change the other's bits.
type builder struct {
	scope *Scope
	// here is the part of the formula being worked on.
	here  *span
	depth int
	// face is where dn points. faceBound tells that the result holds for that face alone.
	face      *Face
	faceBound bool

	one, variable *expr
	exprs         map[uint64]*expr
	instances     map[instance]term
	params        map[string]term
	open          []string // the parameters being expanded
	derivatives   map[sited]term

	programs map[*expr]*program
	curves   map[*expr]*curve
	profiles map[placed]profile
	checked  map[placed]bool

	identity  *label
	labels    map[labelKey]*label
	products  map[[2]*expr]*expr
	separated map[*expr]polynomial
	reducer   reducer
}

// compile parses and expands a formula, and hands it to use.
func (s *Scope) compile(source Source, equation bool, face *Face, use func(*builder, term)) *Error {
	return catch(func() {
		b := &builder{
			scope: s, here: &span{&source, 0, len(source.Text)}, face: face,
			exprs: map[uint64]*expr{}, instances: map[instance]term{}, params: map[string]term{}, derivatives: map[sited]term{},
			programs: map[*expr]*program{}, curves: map[*expr]*curve{}, profiles: map[placed]profile{}, checked: map[placed]bool{},
			labels: map[labelKey]*label{}, products: map[[2]*expr]*expr{}, separated: map[*expr]polynomial{},
		}
		b.spend(len(source.Text))
		b.one, b.variable = b.intern(opProduct, 0), b.intern(opVariable, anySite)
		b.identity = b.label(b.one, "")
		use(b, b.expand(parse(&source, equation), &frame{repeats: 1}))
	})
}

func asError(fault *Error) error {
	if fault == nil {
		return nil
	}
	return fault
}

func (b *builder) spend(work int) {
	if b.scope.work += work; b.scope.work > maxWork {
		panic(b.inseparable(b.here, "lower the dimension or the power, or write a nested sum as a product of sums or with lap",
			"expands past the limit on the size of a job's formulas"))
	}
}

// origin returns where an expression was written or, failing that, the part being worked on.
func (b *builder) origin(e *expr) *span {
	if e.origin != nil {
		return e.origin
	}
	return b.here
}

// Number evaluates a formula that must be constant.
func (s *Scope) Number(source Source) (x float64, err error) {
	err = asError(s.compile(source, false, nil, func(b *builder, t term) {
		if !t.constant() {
			panic(b.here.fault("use numbers, pi, d and parameters", "%s must be a number, but it varies", b.here.quote()))
		}
		if x = t.c.float(); !finite(x) {
			panic(b.here.fault("use a smaller number", "%s is not finite", b.here.quote()))
		}
	}))
	return x, err
}

// Equation compiles "left = right" to the terms of left - right, by their degree in u.
func (s *Scope) Equation(source Source) (terms []*problem.Chain, err error) {
	err = asError(s.compile(source, true, nil, func(b *builder, t term) {
		for _, c := range b.separateTerm(t) {
			c = b.polish(c)
			b.checkChain(c, nil)
			terms = append(terms, b.export(c))
		}
		for len(terms) > 0 && terms[len(terms)-1] == nil {
			terms = terms[:len(terms)-1]
		}
		if len(terms) < 2 {
			panic(b.here.fault("the unknown is called u, as in \"-lap(u) = 1\"", "the equation has no term in u, or they all cancel"))
		}
	}))
	return terms, err
}

// Initial compiles a formula without u at t = 0. Only there does it have to be separable.
func (s *Scope) Initial(source Source) (data *problem.Chain, err error) {
	err = asError(s.compile(source, false, nil, func(b *builder, t term) {
		b.refuseU(t)
		c := b.polish(b.data(b.restrict(t, 0, 0)))
		b.checkChain(c, nil)
		data = b.export(c)
	}))
	return data, err
}

func (b *builder) refuseU(t term) {
	if t.e.hasU {
		panic(b.here.fault("write it in terms of x and t", "%s cannot depend on u", b.here.quote()))
	}
}

// Function is a formula of t and x.
type Function struct {
	// Separable tells whether Chain holds the function. If so, a nil Chain is zero.
	Separable bool
	Chain     *problem.Chain
	// Eval is safe for concurrent use. x[0] is the formula's x[1].
	Eval func(t float64, x []float64) float64
}

// Function compiles any formula without u. It has an allowance of work to itself.
func (s *Scope) Function(source Source) (f Function, err error) {
	own := *s
	own.work = 0
	err = asError(own.compile(source, false, nil, func(b *builder, t term) {
		b.refuseU(t)
		p, _ := b.assemble(t.e)
		f.Eval = func(time float64, x []float64) float64 { return p.eval(time, x).mul(t.c).float() }
		f.Separable = catch(func() {
			c := b.polish(b.data(t))
			b.checkChain(c, nil)
			f.Chain = b.export(c)
		}) == nil
	}))
	return f, err
}

// Face is one end of a site's interval.
type Face struct {
	Site  int
	Upper bool
}

func (f Face) outward() float64 {
	if f.Upper {
		return 1
	}
	return -1
}

func (s *Scope) position(f Face) float64 {
	if f.Upper {
		return s.Box[f.Site].Hi
	}
	return s.Box[f.Site].Lo
}

// Boundary compiles a condition for each of some faces, scaled so that the
// highest normal derivative has the coefficient 1. They share one chain of data,
// unless the data differs by face, as dn(g) does, or is separable only there.
func (s *Scope) Boundary(source Source, faces []Face) ([]problem.Condition, error) {
	var conditions []problem.Condition
	fault := s.compile(source, true, &faces[0], func(b *builder, t term) {
		if !b.faceBound {
			conditions = b.conditions(t, faces)
		}
	})
	if conditions != nil || fault != nil && (!fault.inseparable || s.work > maxWork) {
		return conditions, asError(fault)
	}
	for _, face := range faces {
		if fault := s.compile(source, true, &face, func(b *builder, t term) {
			conditions = append(conditions, b.conditions(b.restrict(t, face.Site, s.position(face)), []Face{face})...)
		}); fault != nil {
			return nil, fault
		}
	}
	return conditions, nil
}

func (b *builder) conditions(t term, faces []Face) []problem.Condition {
	p := b.separateTerm(t)
	for i, c := range p {
		if p[i] = b.polish(c); i > 1 && p[i] != nil {
			panic(b.conditionFault("is not linear in u"))
		}
	}
	normal := b.normalCoefficients(p.part(1))
	top := normal[len(normal)-1]
	c := p.part(0).times(unity.neg().div(top))
	b.checkChain(c, faces)
	data := b.export(c)
	conditions := make([]problem.Condition, len(faces))
	for i, face := range faces {
		conditions[i] = problem.Condition{Upper: face.Upper, Derivatives: make([]float64, len(normal)), Data: data}
		for k, c := range normal {
			if c = c.div(top); k%2 == 1 && !face.Upper {
				c = c.neg()
			}
			if conditions[i].Derivatives[k] = c.float(); !finite(c.float()) {
				panic(b.conditionFault("has a coefficient that is not finite"))
			}
		}
	}
	return conditions
}

func (b *builder) conditionFault(what string) *Error {
	return b.here.fault("write it with constant coefficients in u and dn(u), as in \"dn(u) + 2*u = g\"", "%s %s", b.here.quote(), what)
}

// normalCoefficients returns the coefficient of each outward derivative in a condition's linear part.
func (b *builder) normalCoefficients(c *chain) []number {
	if c == nil {
		panic(b.conditionFault("has no term in u"))
	}
	edges := []edge{{label: b.identity, weight: unity}}
	for _, s := range c.steps {
		if edges = s.edges; slices.ContainsFunc(edges, func(e edge) bool { return e.label.f != b.one }) {
			panic(b.conditionFault("has a coefficient that varies"))
		}
		if s.site != b.face.Site {
			panic(b.conditionFault("has a derivative that is not normal to the face"))
		}
	}
	var normal []number
	for _, e := range edges {
		k := int(e.label.padded(1)[0])
		for len(normal) <= k {
			normal = append(normal, number{})
		}
		normal[k] = e.weight.mul(c.scale).mul(fromFloat(b.face.outward()).pow(fromFloat(float64(k))))
	}
	return normal
}
