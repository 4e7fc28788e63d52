"""The sample memories of `memtui demo`, all invented: ref, then age in days and text."""


def _memory(days_old: float, description: str, header: str, body: str) -> tuple[float, str]:
    keys = "".join(
        f"{line}\n" for line in [f"description: {description}", *header.split("; ")] if line
    )
    return days_old, f"---\n{keys}---\n{body}"


MEMORIES = {
    "profile": _memory(
        41,
        "Who the user is (sample data)",
        "",
        """
- [stated] Backend engineer on a small online shop, mostly TypeScript and Go.
- [stated] Works in a terminal: tmux, Neovim and lazygit.
""",
    ),
    "preferences": _memory(
        12,
        "How the user wants answers",
        "type: Preference",
        """
- [stated] Lead with the answer, then give the reason.
- [stated] Commit messages are short and imperative, with no emoji.
- [stated] Ask before adding a dependency.
""",
    ),
    "areas/auth-redesign": _memory(
        0.2,
        "Decisions for the sign-in redesign",
        "type: Decision; tags: [project:shop, auth]; importance: 0.9; sources: [pi, codex]; "
        "links: [{to: topics/passkeys, type: DERIVED_FROM, strength: 0.8}]",
        """
## Decided

- [stated] Passkeys are the preferred way to sign in; see [[passkeys]].
- [stated] Sessions last 30 days and are renewed on every visit.
- [stated] Email links stay as the fallback. SMS codes are dropped.
- [observed] `SessionStore.rotate()` must run before the redirect, or Safari keeps the old cookie.

## Open

- [inferred] Support needs a way to reset a lost passkey. [[dana]] owns the checkout side.
""",
    ),
    "areas/billing": _memory(
        3,
        "How invoices, refunds and taxes work",
        "type: Context; tags: [project:shop, billing]; sources: [claude]",
        """
- [stated] Amounts are stored in cents, as integers.
- [observed] Refunds go through `RefundQueue`, never straight to the provider.
- [observed] Tax is worked out per line and rounded once per invoice.
- [observed] Invoice numbers have no gaps; a failed charge keeps its number.
- [stated] The nightly payout job must be safe to run twice.
- [observed] Disputes arrive by webhook; see [[webhook-retries]].
""",
    ),
    "areas/on-call": _memory(
        9,
        "Who gets paged, and for what",
        "type: Context; tags: [project:shop, ops]",
        """
- [stated] The rota changes on Monday morning.
- [stated] Only checkout errors and failed payouts page at night.
- [observed] The first step for slow checkout is in [[slow-checkout]].
""",
    ),
    "areas/search-rewrite": _memory(
        15,
        "Moving product search to Postgres",
        "type: Decision; tags: [project:shop, search]; sources: [claude]",
        """
- [stated] Product search moves to Postgres full text; one less service to run.
- [observed] Trigram indexes cover typos in product names well enough.
""",
    ),
    "people/dana": _memory(
        18,
        "Payments lead (a sample person)",
        "type: Context; tags: [project:shop]; sources: [pi]",
        """
- [stated] Dana leads the payments team.
- [stated] Dana reviews every change to [[billing]].
""",
    ),
    "topics/passkeys": _memory(
        6,
        "What we learned about passkeys",
        "type: Insight; tags: [project:shop, auth]; sources: [pi]",
        """
- [observed] The relying party id must be the bare domain, or passkeys made on `www` fail elsewhere.
- [observed] Autofill sign-in needs `autocomplete="username webauthn"` on the field.
""",
    ),
    "topics/webhook-retries": _memory(
        5,
        "Retry rules for payment webhooks",
        "type: Pattern; tags: [project:shop, billing]; sources: [codex]",
        """
- [observed] Payment webhooks are retried five times with backoff.
- [observed] Handlers are keyed by event id, so a repeat does nothing.
""",
    ),
    "topics/flaky-tests": _memory(
        2,
        "Known flaky tests and their causes",
        "type: Insight; tags: [project:shop, testing]; sources: [claude]",
        """
- [observed] `cart.spec.ts` fails when the clock crosses midnight; freeze time in it.
- [observed] The image upload test needs the local bucket to be running.
- [observed] Run one test with `pnpm test -- --grep NAME`.
""",
    ),
    "topics/package-manager": _memory(
        33,
        "pnpm, not npm",
        "type: Decision; tags: [project:shop, tooling]",
        """
- [stated] Use pnpm workspaces for the shop packages.
- [stated] The lock file is committed; CI installs with `--frozen-lockfile`.
""",
    ),
    "topics/migrations": _memory(
        21,
        "Rules for database migrations",
        "type: Pattern; tags: [project:shop, database]; sources: [codex]",
        """
- [stated] A migration never drops a column in the release that stops using it.
- [observed] Build indexes concurrently, outside a transaction:

  ```sql
  CREATE INDEX CONCURRENTLY orders_by_customer ON orders (customer_id);
  ```
""",
    ),
    "topics/node-version": _memory(
        140,
        "The Node version in use",
        "type: Context; tags: [project:shop, tooling]",
        """
- [stated] The shop runs on Node 18.
""",
    ),
    "topics/old-staging-host": _memory(
        200,
        "Where staging runs",
        "type: Context; tags: [project:shop, ops]",
        """
- [stated] Staging runs on the box under the stairs.
""",
    ),
    "topics/money": _memory(
        64,
        "Amounts in cents",
        "type: Context; tags: [project:shop]; sources: [codex]",
        "\n- [observed] Amounts are stored in cents, as integers\n"
        "- [observed] See [[webhook-retry]] for disputes.\n",
    ),
    "topics/rota": _memory(
        80,
        "The on-call rota",
        "type: Context; tags: [project:shop]; sources: [claude]",
        "\n- [observed] The rota changes on Friday morning.\n",
    ),
    **{
        f"topics/likes-typescript{suffix}": _memory(
            days,
            "Language preference",
            "type: Preference; sources: [codex]",
            "\n- [inferred] The user prefers TypeScript for new services.\n",
        )
        for days, suffix in ((90, ""), (72, "-2"), (61, "-3"), (45, "-4"))
    },
    "topics/go-style": _memory(
        55,
        "Style for Go code",
        "type: Style; tags: [go]",
        """
- [stated] Wrap errors with what was being done, never with the function's name.
- [stated] Table tests for anything with more than two cases.
""",
    ),
    "topics/review-habit": _memory(
        27,
        "When reviews happen",
        "type: Habit",
        """
- [observed] The user reviews pull requests first thing, before starting new work.
""",
    ),
    "topics/tokyo-storefront": _memory(
        11,
        "Notes from the Japanese launch",
        "type: Context; tags: [project:shop, i18n]; sources: [pi]",
        """
- [stated] 住所は郵便番号から自動入力する。
- [observed] Prices in yen have no decimals; never divide them by 100.
""",
    ),
}

NOTES = {
    "runbooks/slow-checkout": (
        30,
        """\
# Slow checkout

1. Look at the connection pool before anything else.
2. If it is full, find the oldest open transaction.
3. Restart the cart workers only after that.
""",
    ),
    "runbooks/release": (
        8,
        """\
# Release

- Tag from main once CI is green.
- Migrations run first; see [[migrations]].
- Watch the checkout error rate for ten minutes.
""",
    ),
}

CLAUDE = {
    "MEMORY": (
        14,
        "- [Testing](testing.md) — how the shop's tests are run\n"
        "- [Commits](commits.md) — one topic a commit\n",
    ),
    "testing": _memory(
        14,
        "How the shop's tests are run",
        "name: testing; metadata:;   type: project",
        "\n- Run the unit tests before every commit.\n- Run `pnpm seed` first.\n",
    ),
    "commits": _memory(
        19,
        "One topic a commit",
        "name: commits; metadata:;   type: feedback",
        "\nKeep each commit to one topic.\n\n**Why:** the user reviews commit by commit.\n",
    ),
}
