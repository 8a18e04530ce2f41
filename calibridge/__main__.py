from calibridge._cli import run

if __name__ == "__main__":
    run()
