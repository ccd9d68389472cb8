greeting: "{{ 'Hi ' ~ first_name if first_name else 'Hello' }},"
closing: "Kind regards,\nCustomer Support"

replies: {}  # yours, by the names that rules give; standard ones cover the rest
