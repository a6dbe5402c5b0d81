package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tsmpi/solver/problem"
)

// Limits on a job's text.
const (
	// MaxBytes bounds the size of a job.
	MaxBytes = 1 << 20
	// maxNesting bounds the depth of TOML's lists, tables and dotted keys.
	maxNesting = 16
)

// load returns the keys of a job with the overrides applied, and their text.
func load(text []byte, overrides []string) (map[string]any, []byte, *Error) {
	size := len(text)
	for _, o := range overrides {
		size += len(o)
	}
	if size > MaxBytes {
		return nil, nil, tooLarge()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		return nil, nil, &Error{Reason: err.Error(), Fix: "save the job as UTF-8"}
	}
	if len(text) > MaxBytes {
		return nil, nil, tooLarge()
	}
	tree, fault := decode(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if fault != nil {
		return nil, nil, fault
	}
	if len(overrides) > 0 {
		if fault := override(tree, overrides); fault != nil {
			return nil, nil, fault
		}
		if text, fault = encode(tree); fault != nil {
			return nil, nil, fault
		}
		// Reading the new text back makes sure that it is the job that runs.
		return load(text, nil)
	}
	return tree, text, nil
}

func tooLarge() *Error {
	return &Error{
		Reason: fmt.Sprintf("the job is larger than %d bytes, the limit", MaxBytes),
		Fix:    "write repeated terms with sum(i, ...), and axes as ranges",
	}
}

func encode(tree map[string]any) ([]byte, *Error) {
	var text strings.Builder
	encoder := toml.NewEncoder(&text)
	encoder.Indent = ""
	if err := encoder.Encode(tree); err != nil {
		return nil, &Error{Reason: err.Error(), Fix: "check the overrides"}
	}
	return []byte(text.String()), nil
}

func decode(text string) (map[string]any, *Error) {
	if fault := checkNesting(text); fault != nil {
		return nil, fault
	}
	tree := map[string]any{}
	_, err := toml.Decode(text, &tree)
	if err == nil {
		return tree, nil
	}
	var syntax toml.ParseError
	if !errors.As(err, &syntax) {
		return nil, &Error{Reason: "not valid TOML: " + err.Error()}
	}
	fault := &Error{Reason: fmt.Sprintf("not valid TOML: %.200s", syntax.Message)}
	if syntax.LastKey != "" {
		fault.Reason += fmt.Sprintf(" (at or after %.80s)", syntax.LastKey)
	}
	fault = fault.at(text, syntax.Position.Start, syntax.Position.Start+syntax.Position.Len)
	switch {
	case strings.Contains(syntax.Message, "NULL"):
		fault.Fix = "save the job as UTF-8"
	case strings.Contains(syntax.Message, "already"):
		fault.Fix = "give each key and each [table] once; only [[axis]] repeats"
	case strings.ContainsAny(fault.Excerpt, "“”„‘’«»"):
		fault.Fix = `replace the curly (smart) quotation marks with straight ones, "`
	case strings.ContainsAny(fault.Excerpt, "−–—"):
		fault.Fix = "replace the Unicode minus or dash with the ASCII minus sign, -"
	case strings.ContainsRune(fault.Excerpt, '\u00a0') || strings.Contains(syntax.Message, `\u00a0`):
		fault.Fix = "replace the non-breaking space with a plain one"
	default:
		fault.Fix = `write key = value, with formulas and words in quotation marks ("2*pi"), numbers as 0.5 or 1e-6, and # before a comment`
	}
	return nil, fault
}

// opaque matches TOML's strings and comments, closed or not.
var opaque = regexp.MustCompile(`"""(?s:\\.?|[^\\])*?(?:"{3,5}|\z)|'''(?s:.)*?(?:'{3,5}|\z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#.*`)

// checkNesting runs before the TOML parser, whose time and memory grow with the square of the depth.
func checkNesting(text string) *Error {
	depth, dots := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"', '\'', '#':
			i += opaque.FindStringIndex(text[i:])[1] - 1
		case '[', '{':
			depth, dots = depth+1, 0
		case ']', '}':
			depth = max(depth-1, 0)
		case '.':
			dots++
		case '=', ',', '\n':
			dots = 0
		}
		if depth > maxNesting || dots > maxNesting {
			fault := &Error{
				Reason: fmt.Sprintf("lists, tables or dotted keys nest more than %d deep, the limit", maxNesting),
				Fix:    "close each bracket, and put formulas in quotation marks",
			}
			return fault.at(text, i, i+1)
		}
	}
	return nil
}

// adamKeys are the keys of [solver] that only that method reads.
var adamKeys = []string{"stages", "samples", "weight_power"}

func override(tree map[string]any, overrides []string) *Error {
	usesAdam := func() bool {
		solver, _ := tree["solver"].(map[string]any)
		method, _ := solver["method"].(string)
		return word(method) == string(problem.Adam)
	}
	wasAdam := usesAdam()
	var keys []string
	for _, o := range overrides {
		key, text, ok := strings.Cut(strings.ToValidUTF8(o, "\ufffd"), "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return &Error{Reason: fmt.Sprintf("the override %.80q is not key=value", o), Fix: "write it as in domain.dim=30"}
		}
		if fault := assign(tree, key, strings.TrimSpace(text)); fault != nil {
			return fault
		}
		keys = append(keys, key)
	}
	// The file's settings for its own method go when an override picks the other.
	if solver, ok := tree["solver"].(map[string]any); ok && wasAdam && !usesAdam() {
		for _, name := range adamKeys {
			if !slices.Contains(keys, "solver."+name) {
				delete(solver, name)
			}
		}
	}
	return nil
}

func assign(tree map[string]any, key, text string) *Error {
	section, name, nested := strings.Cut(key, ".")
	switch {
	case strings.HasPrefix(key, "axis.") || strings.ContainsAny(name, ".[") || strings.Contains(section, "["):
		return &Error{Key: key, Reason: "an override cannot reach into a list", Fix: "set the whole list, as in 'axis=[{index = 1, modes = 20}]'"}
	case !nested:
		name = section
	default:
		if tree[section] == nil {
			tree[section] = map[string]any{}
		}
		inner, ok := tree[section].(map[string]any)
		if !ok {
			return &Error{Key: key, Reason: section + " is not a table", Fix: "write it as in domain.dim=30"}
		}
		tree = inner
	}
	if text == "" {
		if tree[name] == nil {
			return &Error{Key: key, Reason: "the override has no value, and the job has no such key to remove", Fix: "give a value after the ="}
		}
		delete(tree, name)
		return nil
	}
	tree[name] = text
	if parsed, fault := decode("value = " + text); fault == nil && len(parsed) == 1 {
		tree[name] = parsed["value"]
	}
	return nil
}
