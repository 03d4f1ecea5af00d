package browser

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

const (
	clientSecret = "e2e-client-secret-6b1f0c"
	teamRoles    = "{admin: [ops], support: [care], viewer: [finance]}"
)

// team is the settings for an identity provider, whose address is known before it starts.
type team struct {
	t            *testing.T
	issuer       *harness.Front
	file, secret harness.File
}

func newTeam(t *testing.T) *team {
	t.Parallel()
	m := &team{t, harness.StartFront(t), harness.NewFile(t, "lapse.yaml", ""), harness.NewFile(t, "secret", clientSecret)}
	m.setRoles(teamRoles)
	return m
}

func (m *team) setRoles(roles string) {
	m.file.Write(fmt.Sprintf("sso: {issuer: %q, client_id: lapse, client_secret_file: %q, roles: %s}", m.issuer.URL, m.secret.Path, roles))
}

func (m *team) startProvider(console string, environ ...string) {
	testenv.RequireInstalled(m.t, "../../node_modules/oidc-provider", "npm ci")
	m.issuer.Serve(testenv.StartProgram(m.t, "listening", func(port int) *exec.Cmd {
		cmd := exec.Command(testenv.Require(m.t, "node", "nodejs"), "identity_provider.js")
		cmd.Env = append(append(os.Environ(), environ...),
			fmt.Sprint("PORT=", port), "ISSUER="+m.issuer.URL, "CLIENT_SECRET="+clientSecret, "REDIRECT_URL="+console+"sso-return")
		return cmd
	}).URL)
}

func signInAs(page *Page, address, person string) {
	page.t.Helper()
	page.Go(address)
	page.Follow("#sso")
	page.Click("#" + person)
	page.Text(".brand")
}

func TestSignOnAcrossInstancesBehindAPrefix(t *testing.T) {
	m := newTeam(t)
	shared := []harness.Option{harness.WithConfig(m.file), harness.WithDatabase(testenv.NewDatabase(t, harness.SharedKind())), harness.Setting("LABEL", "staging")}
	first, second := harness.Start(t, shared...), harness.Start(t, shared...)
	// One instance begins each sign-in and the other finishes it, and the first must then know the session.
	console := testenv.StartNginx(t, "location /lapse/ { proxy_pass "+first.API.URL+"/; }"+
		"location = /lapse/admin/sso-return { proxy_pass "+second.API.URL+"/admin/sso-return; }") + "/lapse/admin/"
	m.startProvider(console)
	first.API.Create(harness.Due("A", time.Hour)).Must(t)

	page := Open(t)
	page.Go(console)
	lookAt(page, "sso-sign-in")
	signInAs(page, console+"order?id=A", "carl")
	page.WaitText("#role", "Support")
	lookAt(page, "sso-support")
	confirmAction(page, `a[href^="cancel"]`, "1 order was cancelled")
	if events := first.API.Events(); events[len(events)-1].ActorName != "Carl <b>小李" {
		t.Errorf("the cancel is by %q", events[len(events)-1].ActorName)
	}
	page.ExpectError("a status of 403")
	page.Go(console + "pause")
	page.WaitText(".complaint", "cannot do this")
	lookAt(page, "sso-forbidden")

	m.setRoles("{viewer: [care]}")
	first.Reload()
	page.Go(console)
	page.WaitText("#role", "Read-only")
	m.setRoles("{admin: [ops]}")
	first.Reload()
	page.WaitText("h1", "Sign in")
	if log := first.Log() + second.Log(); strings.Contains(log, clientSecret) || !strings.Contains(log, "subject=carl role=support") {
		t.Errorf("want the sign-in in the log, and not the secret:\n%s", log)
	}
}

func TestSignOnRefusesThoseInNoGroupAndEndsWithTime(t *testing.T) {
	m := newTeam(t)
	server := harness.Start(t, harness.WithConfig(m.file), harness.InTestMode())
	console := server.API.URL + "/admin/"
	m.startProvider(console, "CLAIMS_IN_ID_TOKEN=yes")
	page := Open(t)
	page.ExpectError("a status of 403")
	signInAs(page, console+"search", "cancel")
	page.WaitText(".complaint", "was cancelled")
	signInAs(page, console+"search", "nils")
	page.WaitText(".complaint", "You are Nils Nobody, but you are in no group")
	lookAt(page, "sso-no-group")
	if address := page.URL(); strings.Contains(address, "code=") {
		t.Errorf("a reload would send the code again: %s", address)
	}

	page.DoubleClick("#sso", func() {})
	page.Click("#olga")
	page.WaitText("h1", "Orders")
	page.Follow(".brand")
	page.WaitText(`a[href="pause"]`, "Pause") // as the strongest of her groups may
	page.Back(".tabs")

	page.Go(console + "pause")
	server.API.Advance("12h1m").Must(t)
	page.Follow("#confirm")
	page.WaitText(".complaint", "Your session had ended")
	page.Follow("#sso") // The provider still knows her.
	page.WaitText("#key-name", "Olga Ops")
	page.Text("#confirm")
	if server.API.Status().Paused {
		t.Error("an ended session has paused closing")
	}
}

func TestKeysWorkWhileTheIdentityProviderIsDown(t *testing.T) {
	m := newTeam(t)
	server := harness.Start(t, harness.WithConfig(m.file))
	console := server.API.URL + "/admin/"
	expectDoctor := func(level, detail string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), harness.Binary(t), "doctor")
		cmd.Env = server.Environ()
		output, err := cmd.CombinedOutput()
		if (err != nil) != (level == "failed") || !strings.Contains(strings.Join(strings.Fields(string(output)), " "), level+" sso "+detail) {
			t.Errorf("want %s and %q from the doctor, got %v:\n%s", level, detail, err, output)
		}
	}
	expectDoctor("failed", "discover the provider")
	page := Open(t)
	page.ExpectError("a status of 424")
	page.Go(console)
	page.Follow("#sso")
	page.WaitText(".complaint", "cannot reach the identity provider")
	lookAt(page, "sso-down")
	page.Type("#key", harness.AdminKey)
	page.Follow("#sign-in")
	page.Follow("#sign-out")

	m.startProvider(console)
	expectDoctor("ok", "The provider does not refuse")
	signInAs(page, console, "fina")
	page.WaitText(".account", "fina")
	m.issuer.Serve("http://127.0.0.1:0")
	page.Follow(`#nav a[href="closures"]`)
	page.WaitText("#role", "Read-only")

	m.startProvider(console)
	m.secret.Write("another-secret")
	server.Reload()
	expectDoctor("failed", "the provider refuses")
	page.WaitText("h1", "Sign in") // A new secret ends every session.
	signInAs(page, console, "fina")
	page.WaitText(".complaint", "did not confirm who you are")
}
