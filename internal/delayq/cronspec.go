package delayq

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// ParseSchedule reads a cron spec: five fields, six with seconds first, or a descriptor such as "@every 2s".
// It is in UTC unless it starts with CRON_TZ=<zone>.
func ParseSchedule(spec string) (cron.Schedule, error) {
	spec = strings.TrimSpace(spec)
	if !strings.HasPrefix(spec, "TZ=") && !strings.HasPrefix(spec, "CRON_TZ=") {
		spec = "TZ=UTC " + spec
	} else if !strings.Contains(spec, " ") {
		// The parser panics on this.
		return nil, errors.New("a time zone must be followed by a space and a schedule")
	}
	const fields = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor
	schedule, err := cron.NewParser(fields).Parse(spec)
	if err != nil {
		return nil, fmt.Errorf("not a cron spec: %w", err)
	}

	switch parsed := schedule.(type) {
	case cron.ConstantDelaySchedule:
		// The parser silently rounds to whole seconds.
		_, text, _ := strings.Cut(spec, "@every ")
		if asked, err := time.ParseDuration(text); err != nil || asked != parsed.Delay {
			return nil, errors.New("@every takes whole seconds, 1s at least")
		}
	case *cron.SpecSchedule:
		// With an empty field, such as ",", Next would step through five years to find that out.
		if parsed.Second == 0 || parsed.Minute == 0 || parsed.Hour == 0 || parsed.Next(time.Now()).IsZero() {
			return nil, errors.New("this schedule never fires")
		}
	}
	return schedule, nil
}
