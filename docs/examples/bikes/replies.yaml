greeting: "Hi {{ first_name or 'there' }},"
closing: Spoke Street Cycles
replies:
  status:
    - Thanks for checking.
    - Job {{ job.id }} is due to be ready on {{ job.ready_on | date }}.
    - policy: SHOP-1
