package input

import (
	"slices"
	"strconv"

	"lapse/internal/order"
)

// MaxReminders is the most entries in remind_before.
const MaxReminders = 10

// SetTimer reads a follow-up. Its name comes from the path, and is checked here.
func SetTimer(f *Fields, id, name string) (order.SetTimer, error) {
	f.checkTimerName(name)
	switch after, at := f.Has("after"), f.Has("at"); {
	case after && at:
		f.Fail("at", "cannot be given together with after; send one of the two")
	case !after && !at:
		f.Fail("after", `is required unless at is given; use a duration such as "7d"`)
	}
	command := order.SetTimer{
		ID: id, Name: name,
		When:   order.When{After: Get(f, "after", ParseDuration), At: f.Deadline("at")},
		OnlyIf: Get(f, "only_if", parseStatus),
	}
	if m := f.find("payload"); m != nil {
		command.Payload = order.Payload(f.compact(m))
	}
	return command, f.Err()
}

// DeleteTimer reads a request to remove a follow-up.
func DeleteTimer(f *Fields, id, name string) (order.DeleteTimer, error) {
	f.checkTimerName(name)
	return order.DeleteTimer{ID: id, Name: name}, f.Err()
}

func (f *Fields) checkTimerName(name string) {
	if _, err := ParseID(name); err != nil {
		f.Fail("name", err.Error())
	}
}

// reminders is nil if the field is not given.
func (f *Fields) reminders(name string) []order.Reminder {
	entries, given := f.array(name, `["15m", "5m"]`, MaxReminders, "entries")
	if !given {
		return nil
	}
	reminders := []order.Reminder{}
	for i, entry := range entries {
		label, err := entry.text()
		if err == nil {
			reminders, err = AddReminder(reminders, label)
		}
		if err != nil {
			f.Fail(name+"["+strconv.Itoa(i)+"]", err.Error())
		}
	}
	return reminders
}

// AddReminder reads one entry of remind_before. It keeps the first spelling of equal durations.
func AddReminder(reminders []order.Reminder, label string) ([]order.Reminder, error) {
	before, err := ParseTimeout(label)
	if err != nil || slices.ContainsFunc(reminders, func(r order.Reminder) bool { return r.Before == before }) {
		return reminders, err
	}
	return append(reminders, order.Reminder{Label: label, Before: before}), nil
}
