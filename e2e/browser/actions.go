package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// screenshotsVariable names the directory for screenshots. Without it none are taken.
const screenshotsVariable = "E2E_SCREENSHOTS"

// Go loads a URL, and returns the status of the page that it ends on.
func (p *Page) Go(url string) int {
	p.t.Helper()
	return p.load("load "+url, chromedp.Navigate(url))
}

// Follow clicks a link or a submit button, waits for the page that it leads to, and returns its status.
func (p *Page) Follow(selector string) int {
	p.t.Helper()
	return p.load("follow "+selector, p.clickUntilHit(selector))
}

func (p *Page) load(what string, trigger chromedp.Action[chromedp.Void]) int {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, trigger)
	if err != nil || response == nil {
		p.t.Fatalf("%s: no page came: %v", what, err)
	}
	return int(response.Status)
}

// Click clicks with the mouse on the first visible match, once it is enabled and nothing covers it.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.do("click "+selector, p.clickUntilHit(selector))
}

// DoubleClick leaves the page time to change between the two clicks.
func (p *Page) DoubleClick(selector string, between func()) {
	p.t.Helper()
	point := p.find(selector)
	p.do("click "+selector, chromedp.MouseClickXY(point[0], point[1]))
	between()
	p.do("click again", chromedp.MouseClickXY(point[0], point[1], chromedp.ClickCount(2)))
}

// Tap touches the first visible match with a finger.
func (p *Page) Tap(selector string) {
	p.t.Helper()
	point := p.find(selector)
	call(p, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: point[0], Y: point[1]}}})
	call(p, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}})
}

// Hover rests the pointer on the first visible match.
func (p *Page) Hover(selector string) {
	p.t.Helper()
	point := p.find(selector)
	p.do("point at "+selector, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, point[0], point[1]))
}

// Back presses the browser's own button, and waits until the page shows a match.
func (p *Page) Back(selector string) {
	p.t.Helper()
	Eval[bool](p, `(setTimeout(() => history.back()), true)`)
	p.Text(selector)
}

// clickUntilHit repeats a click that misses, because a live page can move between the aim and the press.
// A miss never reaches the page, where it could press something else.
func (p *Page) clickUntilHit(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for {
			point := p.find(selector)
			Eval[bool](p, `addEventListener("click", event => {
				window.clickMissed = !event.target.closest(`+quote(selector)+`);
				if (window.clickMissed) event.preventDefault(), event.stopImmediatePropagation();
			}, {capture: true, once: true}), window.clickMissed = true`)
			if err := chromedp.Do(ctx, chromedp.MouseClickXY(point[0], point[1])); err != nil {
				return err
			}
			// This fails while the browser follows a click that hit.
			if missed, _ := try(p, chromedp.Evaluate[bool](`window.clickMissed === true`)); !missed {
				return nil
			}
		}
	})
}

func (p *Page) find(selector string) [2]float64 {
	p.t.Helper()
	return await[[2]float64](p, selector+" to be clickable", `(() => {
		const element = `+visible(selector)+`[0];
		if (!element || element.disabled) return null;
		element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
		const box = element.getClientRects()[0], x = box.x + box.width/2, y = box.y + box.height/2;
		return element.contains(document.elementFromPoint(x, y)) ? [x, y] : null;
	})()`)
}

// Type replaces a field's text, key by key.
func (p *Page) Type(selector, text string) {
	p.t.Helper()
	p.Focus(selector)
	Eval[string](p, `document.activeElement.value = ""`)
	p.Press(text)
}

// Focus gives the keyboard to the first visible match.
func (p *Page) Focus(selector string) {
	p.t.Helper()
	p.WaitFor(`(element => element && (element.focus(), element === document.activeElement))(` + visible(selector) + `[0])`)
}

// Press sends keys to whatever has the focus. "\t" is Tab and "\r" is Enter; chromedp's kb package names the rest.
func (p *Page) Press(keys string) {
	p.t.Helper()
	p.do("press keys", chromedp.KeyEvent(keys))
}

// Text waits for a visible match and returns what it shows.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return await[string](p, selector+" to show", visible(selector)+`[0]?.innerText`)
}

// Count tells how many matches are visible now.
func (p *Page) Count(selector string) int {
	p.t.Helper()
	return Eval[int](p, visible(selector)+`.length`)
}

// URL returns the page's address.
func (p *Page) URL() string {
	p.t.Helper()
	return Eval[string](p, `location.href`)
}

// WaitText waits until a visible match contains text.
func (p *Page) WaitText(selector, text string) {
	p.t.Helper()
	await[bool](p, fmt.Sprintf("%q in %s", text, selector),
		visible(selector)+`.some(element => element.innerText.includes(`+quote(text)+`)) || null`)
}

// WaitGone waits until no match is visible.
func (p *Page) WaitGone(selector string) {
	p.t.Helper()
	await[bool](p, selector+" to go", visible(selector)+`.length === 0 || null`)
}

// WaitFor waits until a JavaScript expression is truthy.
func (p *Page) WaitFor(expression string) {
	p.t.Helper()
	await[bool](p, expression, `Boolean(`+expression+`) || null`)
}

// ExpectFits fails the test if the page scrolls sideways.
func (p *Page) ExpectFits() {
	p.t.Helper()
	if excess := Eval[int](p, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); excess > 0 {
		p.t.Errorf("%s is %d px wider than the window", p.URL(), excess)
	}
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return must(p, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Screenshot saves the whole page as name.png, if E2E_SCREENSHOTS names a directory.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	dir := os.Getenv(screenshotsVariable)
	if dir == "" {
		return
	}
	const asPNG = 100
	image := must(p, "take a screenshot", chromedp.FullScreenshot(asPNG))
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), image, 0o644)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}

// await polls from outside the page, and so outlasts a navigation, until an expression is neither null nor undefined.
func await[T any](p *Page, what, expression string) T {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		value, err := try(p, chromedp.Evaluate[T](expression))
		if err == nil {
			return value
		}
		if time.Now().After(deadline) {
			shown, _ := try(p, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
			p.t.Fatalf("waited %s in vain for %s (%v), on %.4000s", patience, what, err, shown)
		}
	}
}

// visible is an expression for the matches that are rendered.
func visible(selector string) string {
	return `[...document.querySelectorAll(` + quote(selector) + `)].filter(element => element.checkVisibility())`
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // Cannot fail for a string.
	return string(quoted)
}
