# Started with `triage profile init`. Its server needs a `python` that has the mcp package, so:
#   . .venv/bin/activate
#   triage run --profile docs/examples/bikes --from ana@example.test --text "Is job 1042 done?"
format: 1
name: Spoke Street Cycles
mail: {addresses: [help@spokestreet.example]}
classifier: {fallback_category: other}

teams:
  shop: {description: The counter}
  owner: {description: Crashes and injuries, on_call: true}

categories:
  repair_status: {needs: [job_id]}
  question: {priority: low}
  other: {priority: low}

signals:
  crash: {priority: urgent, words: '\b(crash\w*|injur\w+|brakes? failed)\b'}

fields:
  job_id: {label: the job number on your ticket, pattern: '\bjob[\s#-]*(\d{4})\b', format: "JOB-{}"}

server: {command: [python, server.py]}
account: {lookup: customer, id: customer.id, name: customer.name, needed: category == 'repair_status'}
lookups:
  customer: {tool: find_customer, arguments: {email: sender}}
  job: {tool: get_job, arguments: {job_id: job_id}, when: customer, owner: job.customer}

rules:
  - {id: B1, categories: [repair_status], reply: status}
