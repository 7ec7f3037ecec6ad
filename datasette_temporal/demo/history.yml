# Sample data: the history of the engineering wiki of Larkspur, a parcel-locker
# company. The company, its people, its suppliers and its incidents are fictional.
#
# A list of commits, oldest first. Each has at, author and subject, and any of:
#   add:    path -> full text (replaces the page if the path exists)
#   edit:   path -> [old, new] pairs; old occurs exactly once in the page
#   move:   old path -> new path
#   delete: list of paths

- at: "2026-01-05T09:12:00Z"
  author: Mira Okonkwo
  subject: Start the wiki
  add:
    README.md: |
      # Larkspur engineering wiki

      Larkspur runs parcel lockers. The company, its people and its incidents are fictional.

      - New here? Read [[onboarding]] and the [glossary](concepts/glossary.md).
      - Paged? Start at [[on-call]].
    notes/onboarding.md: |
      ---
      title: Your first week
      tags: [people]
      owner: mira
      ---
      1. Ask Mira for a VPN account and a key to the workshop.
      2. Send yourself a parcel through the test locker in the kitchen.
      3. Read the [[glossary]], then fix one thing in this wiki.
    concepts/glossary.md: |
      ---
      title: Glossary
      tags: [reference, canonical]
      owner: mira
      ---
      - **Locker**: one cabinet at one site, with a keypad and a modem.
      - **Compartment**: the space behind one door.
      - **Drop**: a courier puts a parcel in.
      - **Pickup**: the recipient takes it out.
    procedures/on-call.md: |
      ---
      title: On call
      tags: [runbook, people]
      owner: tomas
      pinned: true
      ---
      The rotation changes on Monday at 09:00 UTC.
      Acknowledge a page within 15 minutes.
      If doors are not opening, wake a second person before you debug.

- at: "2026-01-07T14:30:00Z"
  author: Tomas Verhaeg
  subject: Describe the database and the unlock API
  add:
    notes/db.md: |
      ---
      title: Database
      tags: [database]
      entities: [postgres]
      status: draft
      owner: tomas
      ---
      We use postgres 15 for parcels, compartments and pickup codes.
      There is one primary and no standby yet.
      The [[unlock-api]] is the only writer.
    services/unlock-api.md: |
      ---
      title: Unlock API
      tags: [service, doors]
      owner: priya
      ---
      Checks a pickup code and tells the locker which door to open.

      | Setting | Value |
      | --- | --- |
      | Instances | 2 |
      | Pool size | 20 |
      | Request timeout | 10 s |

- at: "2026-01-12T10:05:00Z"
  author: Priya Raskell
  subject: Explain pickup codes and parcel states
  add:
    concepts/pickup-codes.md: |
      ---
      title: Pickup codes
      tags: [doors, product]
      owner: priya
      ---
      A pickup code has six digits and opens one compartment once.
      It is valid for 72 hours after the drop.
      Five wrong codes lock the keypad for a minute.
    concepts/parcel-states.md: |
      ---
      title: Parcel states
      tags: [product]
      ---
      A parcel goes from announced to dropped to collected.
      When its [pickup code](pickup-codes.md) runs out, it becomes overdue.
      Only a door sensor event can mark a parcel collected.

- at: "2026-01-15T16:20:00Z"
  author: Jonah Albrecht
  subject: Write down how we deploy
  add:
    procedures/deploy.md: |
      ---
      title: Deploying
      tags: [runbook, release]
      owner: jonah
      ---
      Log in to the [[jump-host]] and run:

      ```sh
      larkctl deploy unlock-api --tag "$TAG"
      ```

      Watch the unlock success rate for five minutes.
    services/jump-host.md: |
      ---
      title: Jump host
      tags: [service, access]
      owner: jonah
      ---
      The only machine that can reach production.
      Jonah adds SSH keys by hand on request.
      It reboots for patches on Sunday mornings.

- at: "2026-01-20T11:40:00Z"
  author: Haruka Senoo
  subject: Document the gateway and why it speaks MQTT
  add:
    services/gateway.md: |
      ---
      title: Locker gateway
      tags: [service, fleet]
      owner: haruka
      ---
      Holds one MQTT session per locker and relays door commands.
      Lockers send a heartbeat every 60 seconds.
      After three missed heartbeats a locker counts as offline.
    decisions/0001-mqtt.md: |
      ---
      title: Talk to lockers over MQTT
      tags: [decision, fleet]
      status: accepted
      ---
      Polling over HTTP made people wait up to five seconds for a door.
      Each locker will keep a session open to the [[gateway]] instead.
      The cost is a broker that we have to run ourselves.

- at: "2026-01-23T09:50:00Z"
  author: Ines Calloway
  subject: Add notes on texts and contacts
  add:
    notes/sms.md: |
      ---
      title: Notifier
      tags: [service, messages]
      owner: ines
      ---
      Sends the pickup code by SMS as soon as the door closes on a drop.
      Our provider is Wrenline.
      A reminder goes out after 48 hours.
    notes/contacts.md: |
      # Who to call

      - Doors, locks and modems: Haruka
      - Database: Tomas
      - Couriers and site landlords: Ines

- at: "2026-01-28T13:15:00Z"
  author: Tomas Verhaeg
  subject: Propose a warm standby
  add:
    decisions/0002-warm-standby.md: |
      ---
      title: Keep a warm standby
      tags: [decision, database]
      status: proposed
      owner: tomas
      ---
      Losing the primary today means a restore of about two hours.
      Run a streaming replica in a second zone and promote it by hand.
      Automatic promotion is out of scope.
    procedures/restore.md: |
      ---
      title: Restoring a backup
      tags: [runbook, database]
      owner: tomas
      ---
      Backups are taken nightly at 01:00 UTC and kept for 14 days.
      Run `larkctl db restore --latest` against an empty host.
      Compare the parcel count with the dashboard before sending traffic.

- at: "2026-02-03T10:30:00Z"
  author: Mira Okonkwo
  subject: Accept the warm standby
  edit:
    decisions/0002-warm-standby.md:
      - ["status: proposed", "status: accepted"]

- at: "2026-02-09T15:45:00Z"
  author: Tomas Verhaeg
  subject: Bring the standby into service
  add:
    procedures/failover.md: |
      ---
      title: Database failover
      tags: [runbook, database]
      owner: tomas
      ---
      Use this when the primary is down or needs maintenance.

      - Check that replication lag is under five seconds.
      - Promote the standby with `larkctl db promote`.
      - Point the [[unlock-api]] at the new primary.
      - Open a door on the test locker.
  edit:
    notes/db.md:
      - ["status: draft", "status: current"]
      - ["and no standby yet.", "and a warm standby; see [[failover]]."]

- at: "2026-02-12T08:25:00Z"
  author: Haruka Senoo
  subject: Write up the frozen doors
  add:
    incidents/2026-02-11-frozen-doors.md: |
      ---
      title: Doors frozen shut at outdoor sites
      tags: [incident, hardware]
      status: open
      ---
      On 11 February, 31 doors at four outdoor sites stayed shut after a valid code.
      The codes were spent, so support had to issue new ones.
      Cause: [[cold-latches]].
    gotchas/cold-latches.md: |
      ---
      title: Latches stick in the cold
      tags: [gotcha, hardware]
      relations:
        causes: [incidents/2026-02-11-frozen-doors.md]
      ---
      Below -8 C a 200 ms pulse may not release the latch.
      The controller still reports success.
      Trust the door sensor, not the latch.

- at: "2026-02-17T12:10:00Z"
  author: Priya Raskell
  subject: Spend a code only when the door opens
  edit:
    concepts/pickup-codes.md:
      - - "Five wrong codes lock the keypad for a minute."
        - "Five wrong codes lock the keypad for a minute.\nA code is spent only when the sensor sees the door open."
    incidents/2026-02-11-frozen-doors.md:
      - ["status: open", "status: resolved"]

- at: "2026-02-20T14:00:00Z"
  author: Haruka Senoo
  subject: Add the firmware rollout
  add:
    procedures/firmware-rollout.md: |
      ---
      title: Rolling out firmware
      tags: [runbook, fleet]
      owner: haruka
      ---
      Flash the test locker, then 10% of the fleet, then the rest.
      Wait one day between stages.
      If a stage fails, follow the [rollback steps](firmware-rollback.md).
  edit:
    gotchas/cold-latches.md:
      - - "Trust the door sensor, not the latch."
        - "Trust the door sensor, not the latch.\nFirmware 2.4 retries with a 600 ms pulse."

- at: "2026-02-25T09:35:00Z"
  author: Jonah Albrecht
  subject: Describe monitoring and staging
  add:
    services/monitoring.md: |
      ---
      title: Monitoring
      tags: [service, alerts]
      owner: jonah
      ---
      We page when unlock success is below 95% for ten minutes.
      We page when more than 20 lockers are offline.
      Everything else waits for the morning.
    notes/staging.md: |
      ---
      title: Staging
      tags: [testing]
      ---
      Staging has one API instance and 10 simulated lockers.
      Its data is wiped every Friday.
      Texts go to a log file, never to a phone.

- at: "2026-03-03T11:20:00Z"
  author: Ines Calloway
  subject: Document the courier feed
  add:
    services/courier-feed.md: |
      ---
      title: Courier feed
      tags: [service, couriers]
      owner: ines
      ---
      Couriers announce parcels by uploading a CSV manifest.
      We import manifests every 30 minutes.
      Night drops start at 03:00 UTC and are the busiest hour for doors.
    procedures/manual-import.md: |
      ---
      title: Importing a manifest by hand
      tags: [runbook, couriers]
      ---
      Use this when the [[courier-feed]] rejects a file.
      Save it as UTF-8 and remove the totals row.
      Run `larkctl manifest import` on the result.

- at: "2026-03-11T16:42:00Z"
  author: Priya Raskell
  subject: Record what the failover drill taught us
  add:
    gotchas/pool-exhaustion.md: |
      ---
      title: A failover can exhaust the connection pool
      tags: [gotcha, database]
      owner: priya
      ---
      After a promotion, pooled connections to the old primary hang for 15 minutes.
      Each keeps its slot, so the connection pool fills up and no door opens.
      The health check does not use the pool and stays green.
      We hit this in the March drill; the drain step in [[failover]] prevents it.
  edit:
    procedures/failover.md:
      - - "- Promote the standby"
        - "- Drain the connection pool before a failover.\n- Promote the standby"

- at: "2026-03-16T10:15:00Z"
  author: Mira Okonkwo
  subject: Add severity levels and a post-mortem guide
  add:
    concepts/severity.md: |
      ---
      title: Severity levels
      tags: [reference, alerts]
      ---
      | Level | Meaning |
      | --- | --- |
      | SEV1 | Doors do not open at several sites |
      | SEV2 | One site is down, or texts are late |
      | SEV3 | Customers cannot tell |
    procedures/post-mortem.md: |
      ---
      title: Writing a post-mortem
      tags: [runbook, people]
      owner: mira
      ---
      Write one within five working days of any SEV1.
      Give all times in UTC.
      Ask what made the mistake easy, not who made it.
  edit:
    procedures/on-call.md:
      - - "before you debug."
        - "before you debug.\nPick a [[severity]] and say it in the incident channel."

- at: "2026-03-19T13:05:00Z"
  author: Ines Calloway
  subject: Move the notifier page in with the services
  move:
    notes/sms.md: services/notifier.md

- at: "2026-03-24T09:00:00Z"
  author: Haruka Senoo
  subject: Warn about clock drift
  add:
    gotchas/clock-drift.md: |
      ---
      title: Locker clocks drift
      tags: [gotcha, fleet]
      ---
      A locker without signal gains about four seconds a day.
      Its events can then appear to come from the future.
      Order events by the time the [[gateway]] received them.
  edit:
    services/gateway.md:
      - ["every 60 seconds", "every 30 seconds"]

- at: "2026-03-31T15:30:00Z"
  author: Ines Calloway
  subject: Write up the duplicate texts
  add:
    incidents/2026-03-30-duplicate-texts.md: |
      ---
      title: Customers got the same text many times
      tags: [incident, messages]
      status: open
      ---
      On 30 March about 900 people got their pickup code up to six times.
      The provider was slow and the [[notifier]] kept retrying.
      See [[sms-retries]].
    gotchas/sms-retries.md: |
      ---
      title: A timed-out text may still be sent
      tags: [gotcha, messages]
      relations:
        causes: [incidents/2026-03-30-duplicate-texts.md]
      ---
      Wrenline queues a message before it answers.
      Retrying after a timeout sends a second copy.
      Check the delivery report first.

- at: "2026-04-02T10:50:00Z"
  author: Priya Raskell
  subject: Give every text an idempotency key
  add:
    decisions/0003-idempotency-keys.md: |
      ---
      title: Idempotency keys on outgoing messages
      tags: [decision, messages]
      status: accepted
      relations:
        fixes: [gotchas/sms-retries.md]
      ---
      Every message carries a key made of the parcel id and the message kind.
      The provider drops repeats for 24 hours, so retries are safe.
  edit:
    incidents/2026-03-30-duplicate-texts.md:
      - ["status: open", "status: resolved"]
    services/notifier.md:
      - - "after 48 hours."
        - "after 48 hours.\nRetries reuse the same key; see [[0003-idempotency-keys]]."

- at: "2026-04-08T14:25:00Z"
  author: Haruka Senoo
  subject: Write the missing rollback steps
  add:
    procedures/firmware-rollback.md: |
      ---
      title: Rolling back firmware
      tags: [runbook, fleet]
      owner: haruka
      ---
      Each controller keeps the previous image in its second slot.
      Run `larkctl firmware revert` with the site id.
      A locker that does not come back in ten minutes needs a visit.

- at: "2026-04-14T07:40:00Z"
  author: Haruka Senoo
  subject: Add notes for the Sapporo pilot
  add:
    notes/sapporo-pilot.md: |
      ---
      title: Sapporo pilot
      tags: [fleet, pilot]
      owner: haruka
      ---
      Six lockers, looked after by a local partner. Their instructions:

      障害が発生した場合は、まずロッカーの電源と通信状態を確認してください。扉が開かないときは、当番のエンジニアに連絡してください。
    procedures/manual-unlock.md: |
      ---
      title: Opening a door with the service key
      tags: [runbook, doors]
      owner: ines
      ---
      The site host keeps the service key in a sealed envelope.
      Check the recipient's name against the label before handing anything over.
      Mark the parcel collected in the support console afterwards.
  edit:
    notes/contacts.md:
      - ["landlords: Ines", "landlords: Ines\n- Sapporo partner: Haruka"]

- at: "2026-04-17T11:10:00Z"
  author: Jonah Albrecht
  subject: Deploy to a canary first
  edit:
    procedures/deploy.md:
      - ["--tag \"$TAG\"", "--tag \"$TAG\" --canary"]
      - ["for five minutes.", "for ten minutes, then rerun without `--canary`."]
    services/unlock-api.md:
      - ["| Instances | 2 |", "| Instances | 3 |"]

- at: "2026-04-22T09:45:00Z"
  author: Tomas Verhaeg
  subject: Keep backups for longer
  edit:
    procedures/restore.md:
      - ["14 days", "30 days"]

- at: "2026-04-28T15:00:00Z"
  author: Priya Raskell
  subject: Explain compartment allocation
  add:
    concepts/allocation.md: |
      ---
      title: Choosing a compartment
      tags: [product, doors]
      owner: priya
      ---
      A parcel gets the smallest free compartment that fits.
      We reserve it when the parcel is announced.
      Recipients can ask for a door below shoulder height.
    notes/roadmap.md: |
      ---
      title: Roadmap for the first half
      tags: [planning]
      owner: mira
      ---
      - Reach 300 lockers.
      - Start the [[sapporo-pilot]].
      - Accept returns at the locker.
  edit:
    concepts/glossary.md:
      - - "takes it out."
        - "takes it out.\n- **Site host**: the shop or landlord that houses a locker."

- at: "2026-05-05T10:20:00Z"
  author: Jonah Albrecht
  subject: Deploy from the pipeline and retire the jump host
  edit:
    procedures/deploy.md:
      - - "Log in to the [[jump-host]] and run:"
        - "Merge to main. Once you approve the release, the pipeline runs:"
    notes/onboarding.md:
      - ["a VPN account", "a single sign-on account"]
  delete: [services/jump-host.md]

- at: "2026-05-08T13:35:00Z"
  author: Ines Calloway
  subject: Take manifests by webhook
  edit:
    services/courier-feed.md:
      - ["by uploading a CSV manifest.", "by calling our webhook."]
      - - "We import manifests every 30 minutes."
        - "A rejected call is retried by the courier for an hour."
  delete: [procedures/manual-import.md]

- at: "2026-05-12T16:05:00Z"
  author: Haruka Senoo
  subject: Warn about the modem data cap
  add:
    gotchas/sim-data-cap.md: |
      ---
      title: Firmware downloads eat the data cap
      tags: [gotcha, fleet]
      ---
      Each SIM gets 200 MB a month and an image is 70 MB.
      Past the cap the modem is throttled and heartbeats time out.
      Ship at most two images a month.
  edit:
    procedures/firmware-rollout.md:
      - - "Wait one day between stages."
        - "Wait two days between stages, and mind the [[sim-data-cap]]."

- at: "2026-05-15T09:30:00Z"
  author: Ines Calloway
  subject: Drop the service key page now that support can unlock remotely
  delete: [procedures/manual-unlock.md]

- at: "2026-05-19T11:55:00Z"
  author: Priya Raskell
  subject: Add returns
  edit:
    concepts/parcel-states.md:
      - - "mark a parcel collected."
        - "mark a parcel collected.\nA return runs the other way: the customer drops and the courier collects."
    concepts/glossary.md:
      - - "- **Site host**"
        - "- **Return**: a parcel that a customer leaves for a courier.\n- **Site host**"
    notes/roadmap.md:
      - ["at the locker.", "at the locker (done in May)."]

- at: "2026-05-22T14:40:00Z"
  author: Jonah Albrecht
  subject: Quieten the night-time alerts
  edit:
    services/monitoring.md:
      - ["more than 20 lockers", "more than 10% of lockers"]
    procedures/on-call.md:
      - ["on Monday at", "on Wednesday at"]

- at: "2026-05-27T10:00:00Z"
  author: Mira Okonkwo
  subject: Mark the pages checked in the spring review
  edit:
    concepts/allocation.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    concepts/glossary.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    concepts/parcel-states.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    concepts/pickup-codes.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    concepts/severity.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    gotchas/clock-drift.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    gotchas/cold-latches.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    gotchas/pool-exhaustion.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    gotchas/sim-data-cap.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    gotchas/sms-retries.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    notes/db.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    notes/onboarding.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    notes/sapporo-pilot.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    notes/staging.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    procedures/deploy.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    procedures/failover.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    procedures/firmware-rollback.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    procedures/firmware-rollout.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    procedures/on-call.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    procedures/post-mortem.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    procedures/restore.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    services/courier-feed.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    services/gateway.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    services/monitoring.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    services/notifier.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]
    services/unlock-api.md:
      - ["\n---\n", "\nreviewed: 2026-05-27\n---\n"]

- at: "2026-06-03T09:20:00Z"
  author: Tomas Verhaeg
  subject: Update the database page after the upgrade
  add:
    notes/db.md: |
      ---
      title: Database
      tags: [database]
      entities: [postgres]
      status: current
      owner: tomas
      reviewed: 2026-06-03
      ---
      We use postgres 16 for parcels, compartments and pickup codes.
      One postgres primary streams to a warm standby; see [[failover]].
      The [[unlock-api]] is the only writer, and postgres allows it 100 connections.
      For backups, see [[restore]].

- at: "2026-06-08T08:45:00Z"
  author: Mira Okonkwo
  subject: Announce the summer sale freeze
  add:
    notes/change-freeze.md: |
      ---
      title: Change freeze for the summer sale
      tags: [release]
      owner: mira
      expires_at: 2026-06-20
      ---
      No deploys and no firmware rollouts until 20 June.
      We expect twice the usual number of parcels.
      Mira can approve an exception for a SEV1 or SEV2 fix.
  edit:
    concepts/pickup-codes.md:
      - ["72 hours", "48 hours"]
    services/notifier.md:
      - ["after 48 hours", "after 24 hours"]

- at: "2026-06-16T17:10:00Z"
  author: Priya Raskell
  subject: Stop reserving compartments early
  edit:
    concepts/allocation.md:
      - ["when the parcel is announced.", "when the courier scans the parcel at the locker."]

- at: "2026-06-22T10:35:00Z"
  author: Priya Raskell
  subject: Go back to three days for pickups
  edit:
    concepts/pickup-codes.md:
      - ["48 hours", "72 hours"]
    services/notifier.md:
      - ["after 24 hours", "after 48 hours"]

- at: "2026-06-24T15:15:00Z"
  author: Jonah Albrecht
  subject: Add a quick reference for maintenance
  add:
    notes/maintenance-tips.md: |
      ---
      title: Maintenance tips
      tags: [database, runbook]
      owner: jonah
      relations:
        contradicts: [gotchas/pool-exhaustion.md]
      ---
      Book database maintenance for 03:00 UTC, when customers are asleep.
      Clients reconnect on their own after a promotion.
      The standby is patched first, then the primary.

- at: "2026-06-29T09:05:00Z"
  author: Mira Okonkwo
  subject: Put away the first-half roadmap
  move:
    notes/roadmap.md: notes/roadmap-2026-h1.md

- at: "2026-07-02T11:30:00Z"
  author: Mira Okonkwo
  subject: Start the second-half roadmap
  add:
    notes/roadmap.md: |
      ---
      title: Roadmap for the second half
      tags: [planning]
      owner: mira
      ---
      - Reach 450 lockers.
      - Try chilled compartments for groceries.
      - Decide whether to stay in Sapporo.

      Earlier plans are in [[roadmap-2026-h1]].
  edit:
    notes/roadmap-2026-h1.md:
      - ["tags: [planning]", "tags: [planning, historical]"]
      - ["300 lockers.", "300 lockers (we reached 284)."]

- at: "2026-07-06T13:50:00Z"
  author: Haruka Senoo
  subject: Grow the Sapporo pilot
  edit:
    notes/sapporo-pilot.md:
      - ["Six lockers", "Ten lockers"]

- at: "2026-07-09T15:47:00Z"
  author: Jonah Albrecht
  subject: Tidy up the runbooks
  edit:
    procedures/failover.md:
      - - "Use this when the primary is down or needs maintenance."
        - "For a primary that is down or needs maintenance."
      - - "- Check that replication lag is under five seconds.\n- Drain the connection pool before a failover."
        - "- Check that replication lag is under 5 s."
    procedures/restore.md:
      - ["Backups are taken nightly at 01:00 UTC and kept", "Backups run at 01:00 UTC and are kept"]
    procedures/firmware-rollback.md:
      - ["in ten minutes", "in 10 minutes"]
    procedures/deploy.md:
      - ["for ten minutes", "for 10 minutes"]

- at: "2026-07-13T10:08:00Z"
  author: Priya Raskell
  subject: Try a larger pool for the morning peak
  edit:
    services/unlock-api.md:
      - ["| Pool size | 20 |", "| Pool size | 32 |"]

- at: "2026-07-13T16:31:00Z"
  author: Priya Raskell
  subject: Put the pool size back, it made no difference
  edit:
    services/unlock-api.md:
      - ["| Pool size | 32 |", "| Pool size | 20 |"]

- at: "2026-07-14T05:26:00Z"
  author: Tomas Verhaeg
  subject: Open an incident for last night's outage
  add:
    incidents/2026-07-14-lockers-not-opening.md: |
      ---
      title: Lockers stopped opening
      tags: [incident, database, sev1]
      status: investigating
      owner: tomas
      ---
      At 03:12 UTC on 14 July, lockers stopped opening during a planned failover.
      The connection pool of the [[unlock-api]] was exhausted.
      We were paged at 03:22; restarting the API got doors working at 03:58.
      We suspect yesterday's change to the pool size.

- at: "2026-07-14T11:15:00Z"
  author: Ines Calloway
  subject: Bring back the service key page, remote unlock was down too
  add:
    procedures/manual-unlock.md: |
      ---
      title: Opening a door with the service key
      tags: [runbook, doors]
      owner: ines
      ---
      The site host keeps the service key in a sealed envelope.
      Check the recipient's name against the label before handing anything over.
      Mark the parcel collected in the support console afterwards.
  edit:
    incidents/2026-07-14-lockers-not-opening.md:
      - ["working at 03:58.", "working at 03:58.\nCouriers took 1,140 parcels back to the depot."]

- at: "2026-07-15T09:34:00Z"
  author: Tomas Verhaeg
  subject: Restore the drain step to the failover runbook
  edit:
    procedures/failover.md:
      - - "- Promote the standby"
        - "- Drain the connection pool before a failover.\n  Skipping this [stops every door](../gotchas/pool-exhaustion.md).\n- Promote the standby"
    gotchas/pool-exhaustion.md:
      - - "owner: priya"
        - "owner: priya\nrelations:\n  causes: [incidents/2026-07-14-lockers-not-opening.md]"

- at: "2026-07-16T14:20:00Z"
  author: Mira Okonkwo
  subject: Finish the post-mortem
  edit:
    incidents/2026-07-14-lockers-not-opening.md:
      - ["status: investigating", "status: resolved"]
      - - "We suspect yesterday's change to the pool size."
        - "The pool size was not the cause: that change was undone on 13 July.\nThe engineer followed the [runbook](../procedures/failover.md), which had lost its drain step on 9 July.\nA [gotcha](../gotchas/pool-exhaustion.md) had warned of this since March, but the runbook did not link to it."
    procedures/post-mortem.md:
      - - "Give all times in UTC."
        - "Give all times in UTC.\nQuote each runbook as it stood during the incident, not as it stands now."
  delete: [notes/maintenance-tips.md]

- at: "2026-07-17T10:10:00Z"
  author: Jonah Albrecht
  subject: Page sooner and alert on pool use
  edit:
    services/monitoring.md:
      - ["for ten minutes.", "for two minutes.\nWe page when a connection pool is 80% full."]
    services/unlock-api.md:
      - ["| Request timeout | 10 s |", "| Request timeout | 3 s |"]
    gotchas/pool-exhaustion.md:
      - - "The health check does not use the pool and stays green."
        - "Until 17 July the health check bypassed the pool and stayed green."

- at: "2026-07-21T11:45:00Z"
  author: Mira Okonkwo
  subject: Require a second reader for runbook edits
  add:
    decisions/0004-runbook-review.md: |
      ---
      title: Runbook edits need a second reader
      tags: [decision, people]
      status: accepted
      ---
      A step removed from [[failover]] led to the [July outage](../incidents/2026-07-14-lockers-not-opening.md).
      The page owner now reads every change to a runbook.
      A step that looks unnecessary must link to its reason, such as [[pool-exhaustion]].
  edit:
    README.md:
      - - "Start at [[on-call]]."
        - "Start at [[on-call]].\n- Editing a runbook? See [[0004-runbook-review]]."

- at: "2026-07-24T15:25:00Z"
  author: Tomas Verhaeg
  subject: Propose one embedded database per region
  add:
    decisions/0005-database-per-region.md: |
      ---
      title: One embedded database per region
      tags: [decision, database]
      status: proposed
      owner: tomas
      relations:
        fixes: [gotchas/pool-exhaustion.md]
      ---
      Since the [July outage](../incidents/2026-07-14-lockers-not-opening.md) we want no [[failover]] that can stop every door.
      All our data fits in 6 GB, and no parcel leaves its region.
      Give each region one API instance with its own sqlite file, and no pool.

- at: "2026-07-28T09:15:00Z"
  author: Haruka Senoo
  subject: Describe offline unlock
  add:
    concepts/offline-unlock.md: |
      ---
      title: Offline unlock
      tags: [doors, fleet]
      status: draft
      owner: haruka
      ---
      A locker keeps hashes of the [[pickup-codes]] for the parcels it holds.
      If the API does not answer in time, the locker checks the code itself.
      Drops still need the API.

- at: "2026-07-31T13:00:00Z"
  author: Mira Okonkwo
  subject: Accept the regional databases
  edit:
    decisions/0005-database-per-region.md:
      - ["status: proposed", "status: accepted"]

- at: "2026-08-04T10:40:00Z"
  author: Jonah Albrecht
  subject: Rehearse regions in staging
  edit:
    notes/staging.md:
      - ["one API instance and 10 simulated lockers", "two regions of 50 simulated lockers each"]

- at: "2026-08-12T14:05:00Z"
  author: Tomas Verhaeg
  subject: Record the database migration
  add:
    notes/db.md: |
      ---
      title: Database
      tags: [database]
      entities: [sqlite]
      status: current
      owner: tomas
      reviewed: 2026-08-12
      ---
      We migrated to sqlite on 12 August, with one file per region.
      Each sqlite file lives beside the [[unlock-api]] instance that writes to it.
      Changes stream to object storage; see [[restore]].
      The reasons are in [[0005-database-per-region]].
  edit:
    decisions/0002-warm-standby.md:
      - ["status: accepted", "status: superseded"]
      - ["is out of scope.", "is out of scope.\nSuperseded by [[0005-database-per-region]]."]
    services/unlock-api.md:
      - ["| Instances | 3 |", "| Instances | 1 per region |"]
      - ["| Pool size | 20 |", "| Busy timeout | 2 s |"]
    procedures/restore.md:
      - ["Backups run at 01:00 UTC and are kept", "Changes are copied every second and kept"]
      - ["--latest`", "--latest --region REGION`"]

- at: "2026-08-14T09:55:00Z"
  author: Jonah Albrecht
  subject: Drop the pool alert
  edit:
    services/monitoring.md:
      - ["a connection pool is 80% full.", "a region's backup is a minute behind."]

- at: "2026-08-18T16:30:00Z"
  author: Priya Raskell
  subject: Warn about long reports
  add:
    gotchas/long-reads.md: |
      ---
      title: Long reports make the write-ahead log grow
      tags: [gotcha, database]
      owner: priya
      ---
      A checkpoint cannot finish while an old read transaction is open.
      The monthly courier report grew the log to 3 GB.
      Run reports on a [restored copy](../procedures/restore.md).

- at: "2026-08-21T11:05:00Z"
  author: Tomas Verhaeg
  subject: Limit the failover runbook to the old cluster
  edit:
    procedures/failover.md:
      - - "For a primary that is down or needs maintenance."
        - "Only for the old cluster, kept as a fallback until October. For a region, see [[restore]]."
    gotchas/pool-exhaustion.md:
      - ["prevents it.", "prevents it.\nThe regional databases have no pool and are not affected."]

- at: "2026-08-25T14:15:00Z"
  author: Jonah Albrecht
  subject: File staging under services
  move:
    notes/staging.md: services/staging.md

- at: "2026-08-28T08:50:00Z"
  author: Haruka Senoo
  subject: Ship offline unlock and clock sync in firmware 3.0
  edit:
    concepts/offline-unlock.md:
      - ["status: draft", "status: current"]
    services/gateway.md:
      - - "counts as offline."
        - "counts as offline.\nIt can still hand out parcels; see [[offline-unlock]]."
  delete: [gotchas/clock-drift.md]

- at: "2026-09-03T12:30:00Z"
  author: Ines Calloway
  subject: Write up the late texts
  add:
    incidents/2026-09-02-late-texts.md: |
      ---
      title: Pickup codes arrived hours late
      tags: [incident, messages]
      status: open
      owner: ines
      ---
      On 2 September Wrenline held our texts from 13:40 to 17:05 UTC.
      The [[notifier]] saw no errors, so nobody was paged.
      Support read codes out over the phone.

- at: "2026-09-08T10:25:00Z"
  author: Ines Calloway
  subject: Fall back to email when a text is not delivered
  edit:
    services/notifier.md:
      - - "Our provider is Wrenline."
        - "Our provider is Wrenline. With no delivery report in five minutes, we send an email."
    incidents/2026-09-02-late-texts.md:
      - ["status: open", "status: resolved"]

- at: "2026-09-11T15:40:00Z"
  author: Mira Okonkwo
  subject: Move the contact list next to the on-call page
  edit:
    procedures/on-call.md:
      - ["within 15 minutes.", "within 5 minutes. For who to call, see [[escalation]]."]
  move:
    notes/contacts.md: procedures/escalation.md

- at: "2026-09-17T09:10:00Z"
  author: Haruka Senoo
  subject: Turn the Sapporo pilot into a region
  edit:
    notes/roadmap.md:
      - ["Decide whether to stay in Sapporo.", "Grow [[sapporo]] to 40 lockers."]
    notes/roadmap-2026-h1.md:
      - ["[[sapporo-pilot]]", "[[sapporo]] pilot"]
  move:
    notes/sapporo-pilot.md: services/sapporo.md

- at: "2026-09-22T07:55:00Z"
  author: Haruka Senoo
  subject: Get ready for winter
  edit:
    services/sapporo.md:
      - ["title: Sapporo pilot", "title: Sapporo region"]
      - ["[fleet, pilot]", "[fleet]"]
    gotchas/cold-latches.md:
      - ["600 ms pulse.", "600 ms pulse.\nOutdoor lockers in [[sapporo]] also need latch heaters."]

- at: "2026-09-30T16:00:00Z"
  author: Mira Okonkwo
  subject: Add a restore drill to the first week
  edit:
    notes/onboarding.md:
      - - "in this wiki."
        - "in this wiki.\n4. Run a [[restore]] in [[staging]] with whoever is on call."
