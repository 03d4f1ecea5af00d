package e2e

import (
	"regexp"
	"strings"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

const recipes = "docs/recipes.md"

func TestTheRecipes(t *testing.T) {
	t.Parallel()
	page := string(contentOf(t, harness.Root(t), recipes))
	config := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1]
	headings := regexp.MustCompile(`(?m)^## (.*)$`).FindAllStringSubmatch(page, -1)
	if len(headings) != 6 {
		t.Fatalf("found the recipes %v", headings)
	}
	for _, heading := range headings[:5] {
		t.Run(heading[1], func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t, harness.WithoutKeys(), harness.WithConfig(harness.NewFile(t, "lapse.yaml", config)))
			follow(t, sectionOf(t, recipes, heading[1]), server, nil)
			server.API.Audit()
		})
	}
}

func TestTheRecipeForSeveralStorefronts(t *testing.T) {
	t.Parallel()
	section, redis := sectionOf(t, recipes, "Several storefronts"), testenv.StartRedis(t)
	starts := regexp.MustCompile(`(?m)^LAPSE_LISTEN=127.0.0.1:(\d+) LAPSE_DATABASE_URL=postgres://\S+ LAPSE_REDIS_URL=redis://\S+ lapse &$`).FindAllStringSubmatch(section, -1)
	servers := map[string]*harness.Server{}
	for _, start := range starts {
		database := harness.WithDatabase(testenv.NewDatabase(t, harness.SharedKind()))
		servers["localhost:"+start[1]] = harness.Start(t, database, harness.WithRedis(redis), harness.WithoutKeys(), harness.WithoutSweep())
	}
	commands := readerCommand.FindAllString(section, -1)
	if len(servers) != 2 || len(commands) < 4 {
		t.Fatalf("found %d servers and the commands %q", len(servers), commands)
	}
	var last *harness.Server
	for _, command := range commands {
		for address, server := range servers {
			if strings.Contains(command, address) {
				command, last = strings.ReplaceAll(command, address, readmeAddress), server
			}
		}
		follow(t, command, last, nil)
	}
}

// anyStripe is a provider for tests that never call it.
const anyStripe = "providers: {stripe: {type: stripe, api_key: sk_test_unused, webhook_secrets: whsec_unused}}"

func TestTheProvidersPageRegistersATrade(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.WithoutKeys(), harness.WithConfig(harness.NewFile(t, "lapse.yaml", anyStripe)))
	follow(t, sectionOf(t, "docs/providers.md", "The whole integration"), server, nil)
}
