package orderfile

import "fmt"

// MaxErrors bounds the errors that a report lists.
const MaxErrors = 1000

// Report is what an import did, or in a dry run would do.
type Report struct {
	DryRun bool `json:"dry_run"`
	// Complete is false if reading stopped early. The last error then says where.
	Complete  bool `json:"complete"`
	Created   int  `json:"created"`
	Unchanged int  `json:"unchanged"`
	Failed    int  `json:"failed"`
	// DueNow counts the created orders whose time is already up.
	DueNow int `json:"due_now"`
	// DefaultTimeout counts the created orders whose rows gave no deadline.
	DefaultTimeout int         `json:"default_timeout"`
	IgnoredColumns []string    `json:"ignored_columns"`
	Warnings       []string    `json:"warnings"`
	Doubts         []Doubt     `json:"doubts"`
	Errors         []LineError `json:"errors"`
}

// Doubt is a reason to distrust even the rows that passed. A warning puts it in words.
type Doubt string

const (
	MajorAmounts     Doubt = "major_amounts"
	ContradictedRows Doubt = "contradicted_rows"
	MissingStatus    Doubt = "missing_status"
	RoundedIDs       Doubt = "rounded_ids"
)

// LineError is about the row that starts on a physical line of the file.
type LineError struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (r *Report) fail(line int, cause error) {
	r.Failed++
	if len(r.Errors) < MaxErrors {
		r.Errors = append(r.Errors, LineError{line, cause.Error()})
	}
}

// stop records why reading ended early, however many errors came before.
func (r *Report) stop(line int, cause error) {
	r.Errors = r.Errors[:min(len(r.Errors), MaxErrors-1)]
	r.fail(line, fmt.Errorf("%w; nothing from this line on was read, and it is safe to send the file again", cause))
}

// Interrupted is a failure of the database part-way through a file.
type Interrupted struct {
	// Line is the first whose outcome is unknown.
	Line  int
	Cause error
}

func (e *Interrupted) Error() string { return fmt.Sprintf("import from line %d: %v", e.Line, e.Cause) }

func (e *Interrupted) Unwrap() error { return e.Cause }
